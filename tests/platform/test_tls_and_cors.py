import grpc
import httpx
import pytest
import trustme

from shapewise import Client
from shapewise_api.v1 import boundary_pb2, boundary_pb2_grpc
from shapewise_core.errors import UnavailableError
from support.rig import Rig, script

AUTHORITY = trustme.CA()
APP = "https://app.example.com"


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secure")
    issued = AUTHORITY.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / "certificate.pem")
    issued.private_key_pem.write_to_path(folder / "key.pem")
    AUTHORITY.cert_pem.write_to_path(folder / "authority.pem")
    with Rig(
        folder,
        "--no-workers",
        tls_certificate=folder / "certificate.pem",
        tls_key=folder / "key.pem",
        cors_origins="https://App.example.com/, http://localhost:3000",
        api_keys="key",
    ) as rig:
        rig.url = rig.url.replace("http:", "https:")
        yield rig


@pytest.fixture
def https(secure, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(secure.folder / "authority.pem"))
    with httpx.Client(base_url=secure.url, mounts={"all://": None}) as http:
        yield http


def test_the_client_checks_the_certificate(secure, request):
    with Client(secure.url, api_key="key") as client, pytest.raises(UnavailableError, match="CERT"):
        client.boundary.detect(script())
    request.getfixturevalue("https")
    with Client(secure.url, api_key="key") as client:
        assert client.boundary.detect(script()).width == 1


def test_grpc_has_tls_and_neither_port_takes_plain_text(secure):
    def detect(channel):
        with channel:
            return boundary_pb2_grpc.BoundaryServiceStub(channel).DetectBoundaries(
                boundary_pb2.DetectBoundariesRequest(image=script()),
                metadata=[("x-api-key", "key")],
            )

    trust = grpc.ssl_channel_credentials(AUTHORITY.cert_pem.bytes())
    options = [("grpc.enable_http_proxy", 0)]
    assert detect(grpc.secure_channel(secure.grpc_address, trust, options)).width == 1
    with pytest.raises(grpc.RpcError):
        detect(secure.channel())
    with pytest.raises(httpx.TransportError):
        secure.http.get("/healthz")
    secure.run("health", "gateway")


def test_a_listed_origin_may_call_and_read_errors_and_headers(https):
    asking = {
        "Access-Control-Request-Method": "DELETE",
        "Access-Control-Request-Headers": "x-api-key",
    }
    for origin, status in ((APP, 200), ("https://other.example.com", 400)):
        assert https.options("/v1/jobs", headers={"Origin": origin} | asking).status_code == status
    refused = https.get("/v1/jobs", headers={"Origin": APP})
    assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, APP)
    assert "Location" in refused.headers["access-control-expose-headers"]
    other = https.get(
        "/v1/jobs", headers={"Origin": "https://other.example.com", "X-API-Key": "key"}
    )
    assert "access-control-allow-origin" not in other.headers


def test_without_keys_only_listed_origins_get_in(tmp_path):
    with Rig(tmp_path, "--no-workers", cors_origins=APP) as rig:
        origins = APP, rig.url, APP + ".example.net", "null"
        statuses = [rig.detect(script(), {"Origin": origin}).status_code for origin in origins]
    assert statuses == [200, 200, 403, 403]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"CORS_ORIGINS": "*", "API_KEYS": ""}, "any web page"),
        ({"CORS_ORIGINS": "app.example.com"}, "not an origin"),
        ({"TLS_KEY": ""}, "set both"),
        ({"TLS_KEY": "/no/such/file"}, "SHAPEWISE_TLS_KEY"),
        ({"TLS_KEY": __file__}, "PEM"),
    ],
)
def test_unsafe_or_broken_settings_stop_the_start(secure, monkeypatch, settings, message):
    for name, value in settings.items():
        monkeypatch.setitem(secure.environment, f"SHAPEWISE_{name}", value)
    assert message in secure.run("gateway", check=False).stderr
