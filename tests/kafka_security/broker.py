"""A broker that allows nothing but what `splitroute topics acls` prints."""

import json
import secrets

from confluent_kafka import admin as kafka

from integration.command import splitroute
from kafka_security.certificates import Authority
from splitroute_stack.kafka import LocalKafka, Quorum
from splitroute_stack.ports import free_port

# Each service logs in with SCRAM, except this one, which is known by its certificate.
BY_CERTIFICATE = "refund-agent"


class SecureBroker:
    """Its plain listener is the administrator's."""

    def __init__(self, data):
        self.authority = Authority(data, "authority")
        self.scram_port, self.certificate_port, plain_port, quorum = free_port(), free_port(), free_port(), Quorum(1)
        self._plain = f"127.0.0.1:{plain_port}"
        self._passwords = {}
        certificate, key = self.authority.issue("broker")
        (data / "broker.pem").write_bytes(key.read_bytes() + certificate.read_bytes())
        listeners = f"PLAINTEXT://{self._plain},SASL_SSL://{{0}}:{self.scram_port},SSL://{{0}}:{self.certificate_port}"
        settings = {
            "listeners": f"{listeners.format('127.0.0.1')},CONTROLLER://{quorum.controllers[1]}",
            "advertised.listeners": listeners.format("localhost"),
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": data / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.authority.file,
            "ssl.client.auth": "required",
            "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",
        }
        self.server = LocalKafka(data / "kafka", quorum, settings=settings)
        self.rules = json.loads(splitroute("topics", "acls", "--json").stdout)

    def add_users(self, rules_by_user):
        admin = kafka.AdminClient({"bootstrap.servers": self._plain})
        passwords = {user: secrets.token_hex(16) for user in rules_by_user}
        scram = kafka.ScramCredentialInfo(kafka.ScramMechanism.SCRAM_SHA_512, 4096)
        logins = [kafka.UserScramCredentialUpsertion(user, scram, word.encode()) for user, word in passwords.items()]
        bindings = [
            kafka.AclBinding(
                rule["resource"],
                rule["name"],
                {"literal": "LITERAL", "prefix": "PREFIXED"}[rule["pattern"]],
                f"User:{user}",
                "*",
                operation.replace("Configs", "_configs"),
                "ALLOW",
            )
            for user, rules in rules_by_user.items()
            for rule in rules
            for operation in rule["operations"]
        ]
        for request in (*admin.create_acls(bindings).values(), *admin.alter_user_scram_credentials(logins).values()):
            request.result()
        self._passwords |= passwords

    def login(self, user):
        """The user's settings, by field name."""
        if user == BY_CERTIFICATE:
            certificate, key = self.authority.issue(user)
            port, own = self.certificate_port, {"security_protocol": "SSL", "cert_file": certificate, "key_file": key}
        else:
            port = self.scram_port
            own = {"security_protocol": "SASL_SSL", "sasl_username": user, "sasl_password": self._passwords[user]}
        own |= {"bootstrap_servers": f"localhost:{port}", "ca_file": self.authority.file}
        return {f"kafka_{name}": str(value) for name, value in own.items()}

    def environment(self, user, **changes):
        return {f"SPLITROUTE_{name.upper()}": str(value) for name, value in (self.login(user) | changes).items()}
