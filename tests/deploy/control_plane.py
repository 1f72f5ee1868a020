"""A real kube-apiserver and etcd on loopback. There is no controller or kubelet, so nothing acts on its objects."""

import json
import os
import secrets
import signal
import time
from contextlib import ExitStack, contextmanager

from deploy.programs import custom_resource_definitions, program, run
from kafka_security.certificates import Authority
from splitroute_stack.ports import free_port
from splitroute_stack.process import Process

NAMESPACE = "payments"


class ControlPlane:
    def __init__(self, data):
        authority, token, port = Authority(data, "authority"), secrets.token_hex(16), free_port()
        certificate, key = authority.issue("apiserver")
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        (data / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        etcd = [
            *(f"--data-dir={data}/etcd", "--unsafe-no-fsync", f"--initial-cluster=default={peers}"),
            *(f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}"),
            *(f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"),
        ]
        apiserver = [
            *(f"--etcd-servers={clients}", "--bind-address=127.0.0.1", f"--secure-port={port}"),
            *("--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--authorization-mode=RBAC"),
            *(f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}", f"--cert-dir={data}"),
            *(f"--service-account-key-file={certificate}", f"--service-account-signing-key-file={key}"),
            *("--service-account-issuer=https://localhost", "--service-cluster-ip-range=10.96.0.0/16"),
            f"--token-auth-file={data}/tokens.csv",
        ]
        self.processes = [
            Process(name, [program(name), *options], log=data / f"{name}.log", stop_signal=signal.SIGKILL)
            for name, options in (("etcd", etcd), ("kube-apiserver", apiserver))
        ]
        cluster = {"server": f"https://localhost:{port}", "certificate-authority": str(authority.file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": NAMESPACE}}],
            "current-context": "test",
        }
        (data / "kubeconfig").touch(mode=0o600)
        (data / "kubeconfig").write_text(json.dumps(config))
        # Nothing of the developer's is inherited, so no command here can reach another cluster.
        self.env = {"PATH": os.environ["PATH"], "HOME": str(data), "KUBECONFIG": str(data / "kubeconfig")}

    def kubectl(self, *arguments, **options):
        return run(program("kubectl"), *arguments, env=self.env, **options)

    def get(self, kinds):
        return json.loads(self.kubectl("get", kinds, "-o", "json").stdout)["items"]


@contextmanager
def control_plane(data):
    """With the operators' schemas, and a namespace that enforces the restricted Pod Security Standard."""
    plane, definitions = ControlPlane(data), custom_resource_definitions()
    with ExitStack() as cleanup:
        for process in plane.processes:
            cleanup.callback(process.stop)
            process.start()
        while plane.kubectl("get", "--raw", "/readyz", check=False).returncode:
            assert all(process.running for process in plane.processes), [each.log_tail() for each in plane.processes]
            time.sleep(1)
        plane.kubectl("create", *(f"--filename={path}" for path in definitions))
        plane.kubectl("wait", "--for=condition=Established", "crd", "--all", "--timeout=120s")
        plane.kubectl("create", "namespace", NAMESPACE)
        levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        plane.kubectl("label", "namespace", NAMESPACE, *levels)
        plane.kubectl("create", "serviceaccount", "default")
        yield plane
