import pytest

from cortad.hosts import USUAL_LOOPBACK_HOSTS, is_loopback


@pytest.mark.parametrize("host", [*USUAL_LOOPBACK_HOSTS, "127.0.0.2", "0:0:0:0:0:0:0:1"])
def test_every_spelling_of_a_loopback_address_is_one(host):
    assert is_loopback(host)


@pytest.mark.parametrize("host", [None, "", "0.0.0.0", "::", "10.0.0.1", "localhost.example.com", "127.0.0.1.example"])
def test_no_other_host_is(host):
    assert not is_loopback(host)
