# From the repository's root: docker build -f deploy/Dockerfile -t splitroute .
# For a package mirror, add: --secret id=pip,src=pip.conf
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /src
COPY pyproject.toml ./
RUN --mount=type=secret,id=pip,target=/etc/pip.conf python -m venv /opt/splitroute \
    && python -c "import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
print(*sum(project.get('optional-dependencies', {}).values(), project['dependencies']), sep='\n')" > requirements.txt \
    && /opt/splitroute/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . ./
RUN --mount=type=secret,id=pip,target=/etc/pip.conf /opt/splitroute/bin/pip install --no-cache-dir --no-deps .

FROM ${BASE}
COPY --from=build /opt/splitroute /opt/splitroute
# A new named volume takes this folder's owner.
RUN useradd --uid 10001 --no-create-home --home-dir /tmp splitroute && install -d -o 10001 -g 10001 /var/lib/splitroute
ENV PATH=/opt/splitroute/bin:/usr/local/bin:/usr/bin:/bin HOME=/tmp PYTHONUNBUFFERED=1
ENV SPLITROUTE_HOST=0.0.0.0 SPLITROUTE_STATE_DIR=/var/lib/splitroute
USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["splitroute"]
CMD ["--help"]
