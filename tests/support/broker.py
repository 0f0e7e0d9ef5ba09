"""A real Apache Kafka in KRaft mode, from Apache's Maven artifacts, on loopback."""

import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from tests.support.waiting import eventually, free_port, program

ROOT = Path(__file__).parents[2]
JARS = ROOT / ".cache" / "kafka"
USER, PASSWORD = "ciliu", "only-for-tests"

_SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
listeners=PLAINTEXT://127.0.0.1:{plain},CONTROLLER://127.0.0.1:{controller},SECURE://127.0.0.1:{secure}
advertised.listeners=PLAINTEXT://127.0.0.1:{plain},SECURE://localhost:{secure}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL
sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.location={folder}/broker.p12
ssl.keystore.password={password}
log.dirs={folder}/data
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
broker.session.timeout.ms=3000
broker.heartbeat.interval.ms=500
log.index.size.max.bytes=1048576
"""


def _fetch_jars():
    JARS.parent.mkdir(exist_ok=True)
    with FileLock(JARS.with_suffix(".lock")):
        if not (JARS / "complete").exists():
            pom = ROOT / "deploy" / "kafka" / "pom.xml"
            subprocess.run(
                [program("mvn"), "-q", "-B", "-f", pom, "dependency:copy-dependencies", f"-DoutputDirectory={JARS}"],
                check=True,
            )
            (JARS / "complete").touch()


class Broker:
    """It has a plain listener, and one for SCRAM over TLS. All its limits are Kafka's defaults."""

    def __init__(self, folder):
        self._java = [
            program("java"),
            "-Xmx768m",
            "-XX:+UseSerialGC",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-cp",
            f"{JARS}/*",
        ]
        _fetch_jars()
        self.folder, self._process = Path(folder), None
        self.folder.mkdir(parents=True, exist_ok=True)
        ports = {name: free_port() for name in ("plain", "controller", "secure")}
        self.address, self.secure_address, self._port = (
            f"127.0.0.1:{ports['plain']}",
            f"localhost:{ports['secure']}",
            ports["plain"],
        )
        self.certificate, self._settings = self.folder / "broker.pem", self.folder / "server.properties"
        self._settings.write_text(_SETTINGS.format(folder=self.folder, password=PASSWORD, **ports))
        store = ["-keystore", self.folder / "broker.p12", "-storepass", PASSWORD]
        user = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        for command in (
            [
                program("keytool"),
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=localhost",
                "-ext",
                "SAN=dns:localhost",
                "-ext",
                "BC:critical=ca:true",
                "-ext",
                "KU=digitalSignature,keyCertSign",
                *store,
            ],
            [program("keytool"), "-exportcert", "-rfc", "-file", self.certificate, *store],
            [
                *self._java,
                "kafka.tools.StorageTool",
                "format",
                "-t",
                "Y2lsaXUtdGVzdC1jbHVzdA",
                "-c",
                self._settings,
                "--add-scram",
                user,
            ],
        ):
            subprocess.run(command, check=True, capture_output=True)

    def _is_listening(self):
        assert self._process.poll() is None, (self.folder / "broker.log").read_text()[-3000:]
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port), 1):
            return True
        return False

    def start(self):
        with (self.folder / "broker.log").open("ab") as log:
            self._process = subprocess.Popen([*self._java, "kafka.Kafka", self._settings], stdout=log, stderr=log)
        eventually(self._is_listening, 180)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()
