"""The KEM and the public-key scheme through the Python and C interfaces."""

import random

import pytest

from _keysieve.spec.rlizard import SETS
from keysieve._native import ffi, lib
from keysieve.device import Device
from keysieve.errors import FormatError, KeysieveError, LibraryError
from keysieve.rlizard import PublicKey, SecretKey, sizes
from rlizard.model import Model

SEED = bytes(range(32))
every_set = pytest.mark.parametrize("row", SETS, ids=lambda row: row.name)


@every_set
def test_keys_ciphertexts_and_secrets_are_the_models(row):
    model, rng = Model(row), random.Random(row.id)
    for _ in range(5):
        key_seed, seed = rng.randbytes(32), rng.randbytes(32)
        key = SecretKey.generate(row.name, seed=key_seed)
        public = bytes(key.public_key)
        assert (public, bytes(key)) == model.keygen(key_seed)
        pairs = key.public_key.encapsulate_many(3, seed=seed)
        assert pairs == [model.encaps(public, seed, index) for index in range(3)]
        assert [key.decapsulate(ciphertext) for ciphertext, _ in pairs] == [s for _, s in pairs]


@every_set
def test_any_altered_byte_gives_the_rejection_secret_and_no_error(row):
    model, key = Model(row), SecretKey.generate(row.name, seed=SEED)
    ciphertext, secret = key.public_key.encapsulate(seed=SEED)
    rejection = bytes(key)[2 * row.s_weight :][: row.n // 8]
    altered = [
        ciphertext[:i] + bytes([byte ^ 1 << i % 8]) + ciphertext[i + 1 :]
        for i, byte in enumerate(ciphertext)
    ]
    secrets = key.decapsulate_many(altered)
    assert secrets == [model.hash(b"S", item + rejection, row.secret_bytes) for item in altered]
    assert secrets[0] == model.decaps(bytes(key), altered[0]) != secret


@every_set
def test_the_bare_scheme_is_the_models(row):
    model, key = Model(row), SecretKey.generate(row.name, seed=SEED)
    public = bytes(key.public_key)
    coins = model.hash(b"E", model.hash(b"P", public, 32) + SEED, 4 * row.r_weight)
    for message in (
        bytes(row.n // 8),
        b"\xff" * (row.n // 8),
        random.Random(0).randbytes(row.n // 8),
    ):
        encrypted = key.public_key.encrypt(message, seed=SEED)
        assert encrypted == model.encrypt(public, message, coins)
        assert key.decrypt(encrypted) == message


def test_without_a_seed_nothing_repeats():
    first, second = SecretKey.generate(), SecretKey.generate()
    assert bytes(first) != bytes(second)
    assert first.public_key.encapsulate() != first.public_key.encapsulate()
    assert first.public_key.encrypt(bytes(128)) != first.public_key.encrypt(bytes(128))


def test_threads_give_the_same_bytes():
    key = SecretKey.generate(seed=SEED)
    with Device("cpu", 3) as device:
        pairs = key.public_key.encapsulate_many(100, device=device, seed=SEED)
        ciphertexts, secrets = zip(*pairs, strict=True)
        assert key.decapsulate_many(ciphertexts, device=device) == list(secrets)
    assert pairs == key.public_key.encapsulate_many(100, seed=SEED)
    assert key.public_key.encapsulate_many(0) == []


@pytest.mark.parametrize("first_term", [1024, 0x7FFF, 0xFFFF, "repeated"])
def test_a_secret_key_with_a_bad_term_is_refused(first_term):
    data = bytes(SecretKey.generate(seed=SEED))
    term = data[2:4] if first_term == "repeated" else first_term.to_bytes(2, "little")
    with pytest.raises(LibraryError, match="not a valid key"):
        SecretKey("rlizard-1", term + data[2:])


def test_python_names_what_is_wrong():
    key = SecretKey.generate(seed=SEED)
    with pytest.raises(KeysieveError, match="unknown RLizard set"):
        SecretKey.generate("rlizard-2")
    with pytest.raises(FormatError, match="rlizard-5 public key: 1312 bytes"):
        PublicKey("rlizard-5", bytes(key.public_key))
    with pytest.raises(FormatError, match="ciphertext: 1823 bytes"):
        key.decapsulate_many([bytes(1823), bytes(1825)])
    with pytest.raises(KeysieveError, match="a seed is 32 bytes"):
        key.public_key.encapsulate(seed=b"short")
    assert repr(key) == "<rlizard-1 SecretKey>"


def test_c_checks_the_set_the_flags_and_every_buffer():
    size, key = sizes("rlizard-1"), SecretKey.generate(seed=SEED)
    public, secret = [bytes(key.public_key)], [bytes(key)]
    sealed, shared, message, encrypted = (
        [bytes(n)] for n in (size.ciphertext, size.shared_secret, size.message, size.encrypted)
    )
    calls = {  # a list is a buffer, which is followed by its length
        lib.ks_rlizard_keygen: ("set", SEED, public, secret),
        lib.ks_rlizard_encaps: (ffi.NULL, "set", public, SEED, 1, sealed, shared),
        lib.ks_rlizard_decaps: (ffi.NULL, "set", secret, 0, 1, sealed, shared),
        lib.ks_rlizard_encrypt: ("set", public, SEED, message, encrypted),
        lib.ks_rlizard_decrypt: ("set", secret, encrypted, message),
    }

    def call(function, set_id=1, spoil=None, how=None):
        arguments = []
        for item in calls[function]:
            if isinstance(item, list):
                pair = (ffi.new("uint8_t[]", item[0]), len(item[0]))
                arguments += how(*pair) if item is spoil else pair
            else:
                arguments.append(set_id if isinstance(item, str) else item)
        return function(*arguments)

    faults = (lambda b, n: (b, n - 1), lambda b, n: (b, n + 1), lambda _, n: (ffi.NULL, n))
    for function, items in calls.items():
        assert call(function) == lib.KS_OK
        assert call(function, 0) == call(function, len(SETS) + 1) == lib.KS_ERR_SET
        for buffer in (item for item in items if isinstance(item, list)):
            assert {call(function, 1, buffer, fault) for fault in faults} == {lib.KS_ERR_LENGTH}
    calls[lib.ks_rlizard_decaps] = (ffi.NULL, "set", secret, 2, 1, sealed, shared)
    assert call(lib.ks_rlizard_decaps) == lib.KS_ERR_ARGUMENT
