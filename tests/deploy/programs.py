"""The programs and the operators' schemas that these tests need, fetched once into the cache."""

import json
import shutil
import subprocess
from pathlib import Path

from splitroute_stack import conda
from splitroute_stack.cache import cache_dir, cached
from splitroute_stack.java import find_java
from splitroute_stack.maven import find_maven, run_maven

ROOT = Path(__file__).parents[2]

_PACKAGES = {
    "helm": "kubernetes-helm",
    "kube-apiserver": "kubernetes-server",
    "kubectl": "kubernetes-client",
    "etcd": "etcd",
    "docker-compose": "docker-compose",
    "bwrap": "bubblewrap",
    "go": "go-nocgo",
}
_STRIMZI = "0.49.1"
_GO_MODULES = {
    "github.com/kedacore/keda/v2@v2.17.2": (
        "config/crd/bases/keda.sh_scaledobjects.yaml",
        "config/crd/bases/keda.sh_triggerauthentications.yaml",
    ),
    "github.com/prometheus-operator/prometheus-operator@v0.85.0": (
        "example/prometheus-operator-crd/monitoring.coreos.com_podmonitors.yaml",
        "example/prometheus-operator-crd/monitoring.coreos.com_prometheusrules.yaml",
    ),
}


def program(name):
    prefix = conda.install(cache_dir() / name, name, _PACKAGES[name], with_dependencies=name in ("bwrap", "go"))
    return str(next(path for path in (prefix / "bin" / name, *prefix.rglob(name)) if path.is_file()))


def run(*argv, check=True, **options):
    done = subprocess.run([str(part) for part in argv], capture_output=True, text=True, timeout=1200, **options)
    assert not check or done.returncode == 0, f"{argv[:4]}: {done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done


def _generate_strimzi(folder):
    """Strimzi's jar holds no schema, so its own generator is run on it. Later generators are not published."""
    java, copy = find_java(), "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"
    for jar in (f"api:{_STRIMZI}", "crd-generator:0.45.0"):
        run_maven(find_maven(), java, [copy, f"-Dartifact=io.strimzi:{jar}", f"-DoutputDirectory={folder}"])
    options = "--target-kube 1.16+ --crd-api-version v1 --api-versions v1beta2,v1 --storage-version v1beta2 --yaml"
    kinds = [
        f"io.strimzi.api.kafka.model.{kind.lower()}.Kafka{kind}={folder}/{kind}.yaml" for kind in ("Topic", "User")
    ]
    run(java.program, "-cp", f"{folder}/*", "io.strimzi.crdgenerator.CrdGenerator", *options.split(), *kinds)


def custom_resource_definitions():
    """Strimzi's, KEDA's and the Prometheus operator's."""
    strimzi = cached(cache_dir() / f"strimzi-{_STRIMZI}", "Generating Strimzi's schemas", _generate_strimzi)
    files = sorted(strimzi.glob("*.yaml"))
    for module, names in _GO_MODULES.items():
        download = run(shutil.which("go") or program("go"), "mod", "download", "-json", module, cwd=cache_dir())
        files += [Path(json.loads(download.stdout)["Dir"]) / name for name in names]
    return files
