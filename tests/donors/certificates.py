"""Certificates and keys, made with OpenSSL as the manual says."""

import subprocess

from tests.programs import find

CURVE = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256")
OPC_UA_USES = (
    "keyUsage=digitalSignature,nonRepudiation,keyEncipherment,dataEncipherment,keyCertSign",
    "extendedKeyUsage=clientAuth,serverAuth",
)


class Certificates:
    """Each method gives the paths of a certificate and of its key, and makes them only once."""

    def __init__(self, folder):
        self.folder = folder

    def authority(self, name="authority"):
        return self._made(name, CURVE, ["keyUsage=keyCertSign"])

    def signed(self, name, host="IP:127.0.0.1", by="authority"):
        certificate, key = self.authority(by)
        extensions = [f"subjectAltName={host}", "basicConstraints=CA:FALSE"]
        return self._made(name, [*CURVE, "-CA", certificate, "-CAkey", key], extensions)

    def opc_ua(self, name, key_of=None):
        """RSA keys are slow to make, so one may be used again."""
        key = ["-key", self.opc_ua(key_of)[1]] if key_of else ["-newkey", "rsa:2048"]
        return self._made(name, key, [f"subjectAltName=URI:urn:works:{name}", *OPC_UA_USES])

    def encrypted(self, key, variable):
        locked = key.with_suffix(".locked")
        _openssl("pkey", "-in", key, "-aes256", "-passout", f"env:{variable}", "-out", locked)
        return locked

    def as_der(self, certificate):
        der = certificate.with_suffix(".der")
        _openssl("x509", "-in", certificate, "-outform", "der", "-out", der)
        return der

    def _made(self, name, options, extensions):
        certificate, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        if not certificate.exists():
            added = [part for extension in extensions for part in ("-addext", extension)]
            files = ["-out", certificate, "-keyout", key]
            _openssl("req", "-x509", "-noenc", "-subj", f"/CN={name}", *options, *added, *files)
        return certificate, key


def _openssl(*arguments):
    subprocess.run([find("openssl"), *arguments], check=True, capture_output=True)
