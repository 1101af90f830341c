"""Linux's usbfs for one device, in user space, through umockdev.

A program that runs with `Testbed.env` finds the device in sysfs, and its ioctls arrive here.
"""

import errno
import functools
import struct
import time
import traceback
from collections import deque
from pathlib import Path

import cffi

ffi = cffi.FFI()
ffi.cdef("""
    typedef struct { void *type; unsigned references; void *extra; uint8_t *data; int length;
                     unsigned long address; } Memory;
    void *umockdev_testbed_new(void);
    char *umockdev_testbed_get_root_dir(void *);
    int umockdev_testbed_add_from_string(void *, const char *, void **);
    int umockdev_testbed_attach_ioctl(void *, const char *, void *, void **);
    void *umockdev_ioctl_base_new(void);
    unsigned long umockdev_ioctl_client_get_request(void *);
    Memory *umockdev_ioctl_client_get_arg(void *);
    void umockdev_ioctl_client_complete(void *, long, int);
    Memory *umockdev_ioctl_data_resolve(Memory *, size_t, size_t, void **);
    int umockdev_ioctl_data_set_ptr(Memory *, size_t, Memory *);
    unsigned long g_signal_connect_data(void *, const char *, void *, void *, void *, int);
    void g_object_unref(void *);

    struct urb { uint8_t type, endpoint; int status; unsigned flags; void *buffer;
                 int buffer_length, actual_length, start_frame, packets, errors; unsigned signal;
                 void *context; };
""")

# The low byte of each USBDEVFS request
SUBMIT, DISCARD, REAP, CLAIM, RELEASE, CLEAR_HALT, CAPABILITIES = 10, 11, 13, 15, 16, 21, 26
_CONTROL_URB, _SETUP_BYTES = 2, 8
_USUAL_CAPABILITIES = 0x1F


@functools.cache
def library():
    try:
        return ffi.dlopen("libumockdev.so.0")
    except OSError as error:
        raise RuntimeError("these tests need umockdev (Debian: umockdev)") from error


def _resolve(memory, offset, length):
    """Fetches what the client's pointer at `offset` points to. Changes go back with `memory`."""
    return library().umockdev_ioctl_data_resolve(memory, offset, length, ffi.NULL)


class Urb:
    def __init__(self, argument):
        self.memory = _resolve(argument, 0, ffi.sizeof("struct urb"))
        self.fields = ffi.cast("struct urb *", self.memory.data)
        self.endpoint, self.length = self.fields.endpoint, self.fields.buffer_length
        self._data = _resolve(self.memory, ffi.offsetof("struct urb", "buffer"), self.length)
        self.buffer = ffi.buffer(self._data.data, self.length)
        self.moved = 0


class Usbfs:
    """The kernel's side. A subclass is the device: `control`, `clear_halt` and `run`."""

    def __init__(self):
        self.pending = []
        self.plugged = True
        self.owner = None
        self.most_in_flight = {}  # by endpoint
        self.faults = []
        self._finished = deque()
        self._just_reaped = False
        self.on_ioctl = ffi.callback("int(void *, void *, void *)", self._on_ioctl)

    def queue(self, endpoint):
        return [urb for urb in self.pending if urb.endpoint == endpoint]

    def finish(self, urb, error=0):
        self.pending.remove(urb)
        urb.fields.status, urb.fields.actual_length = -error, urb.moved
        self._finished.append(urb)

    def has_finished(self):
        return bool(self._finished)

    def is_drained(self):
        return not self.pending and not self._finished

    def _on_ioctl(self, _handler, client, _data):
        request = library().umockdev_ioctl_client_get_request(client) & 0xFF
        try:
            error = self._serve(client, request, library().umockdev_ioctl_client_get_arg(client))
        except Exception:  # it cannot cross umockdev's thread, so the fixture raises it
            self.faults.append(traceback.format_exc())
            error = errno.EIO
        library().umockdev_ioctl_client_complete(client, -1 if error else 0, error or 0)
        return True

    def _serve(self, client, request, argument):
        if request == REAP:
            return self._reap(argument)
        if not self.plugged:
            return errno.ENODEV
        if request == CAPABILITIES:
            _resolve(argument, 0, 4).data[0:4] = struct.pack("I", _USUAL_CAPABILITIES)
            return 0
        if request == CLAIM and self.owner is None:
            self.owner = client
        if client != self.owner:
            return errno.EBUSY
        if request == SUBMIT:
            self._submit(Urb(argument))
        elif request == DISCARD:
            return self._discard(ffi.cast("unsigned long *", argument.data)[0])
        elif request == CLEAR_HALT:
            self.clear_halt(_resolve(argument, 0, 4).data[0])
        elif request == RELEASE:
            assert self.is_drained(), "the driver let go with transfers in flight"
            self.owner = None
        elif request != CLAIM:
            return errno.ENOTTY
        return 0

    def _submit(self, urb):
        self.pending.append(urb)
        if urb.fields.type == _CONTROL_URB:
            accepted = self.control(*struct.unpack("<BBHHH", urb.buffer[:_SETUP_BYTES]))
            if accepted is not None:
                self.finish(urb, 0 if accepted else errno.EPIPE)
        depth = len(self.queue(urb.endpoint))
        self.most_in_flight[urb.endpoint] = max(depth, self.most_in_flight.get(urb.endpoint, 0))

    def _discard(self, address):
        for urb in self.pending:
            if urb.memory.address == address:
                self.finish(urb, errno.ENOENT)
                return 0
        return errno.EINVAL

    def _reap(self, argument):
        """The device runs while its client waits here, so a slow simulation causes no timeout.

        libusb reaps until it is told that there is no more, and that last call is not a wait.
        """
        if self.plugged and not self._finished and not self._just_reaped:
            self.run()
        if not self._finished and not self._just_reaped:
            time.sleep(0.002)  # the mock device node always polls as ready
        self._just_reaped = bool(self._finished)
        if not self._finished:
            return errno.EAGAIN
        destination = _resolve(argument, 0, ffi.sizeof("void *"))
        library().umockdev_ioctl_data_set_ptr(destination, 0, self._finished.popleft().memory)
        return 0


class Testbed:
    __test__ = False

    def __init__(self):
        self._handle = library().umockdev_testbed_new()
        self.root = Path(ffi.string(library().umockdev_testbed_get_root_dir(self._handle)).decode())
        self.env = {"UMOCKDEV_DIR": str(self.root), "LD_PRELOAD": "libumockdev-preload.so.0"}
        self.devices = []

    def add(self, device, port, descriptors, attributes, interface_attributes):
        """Each device gets a new address, as one that is plugged in again does."""
        self.devices.append(device)
        bus, address = int(port.split("-")[0]), len(self.devices) + 1
        node = f"bus/usb/{bus:03}/{address:03}"
        path = f"/devices/address{address}/{port}"
        attributes = {**attributes, "busnum": bus, "devnum": address, "bConfigurationValue": 1}
        lines = [
            *(f"P: {path}", f"N: {node}={descriptors.hex().upper()}", f"E: DEVNAME=/dev/{node}"),
            *("E: SUBSYSTEM=usb", "E: DEVTYPE=usb_device", f"H: descriptors={descriptors.hex()}"),
            *(f"A: {name}={value}\\n" for name, value in attributes.items()),
            *("", f"P: {path}/{port}:1.0", "E: SUBSYSTEM=usb", "E: DEVTYPE=usb_interface"),
            *(f"A: {name}={value}\\n" for name, value in interface_attributes.items()),
        ]
        record = "\n".join(lines).encode() + b"\n"
        assert library().umockdev_testbed_add_from_string(self._handle, record, ffi.NULL)
        handler = library().umockdev_ioctl_base_new()
        connect = library().g_signal_connect_data
        connect(handler, b"handle-ioctl", device.on_ioctl, ffi.NULL, ffi.NULL, 0)
        attach = library().umockdev_testbed_attach_ioctl
        assert attach(self._handle, f"/dev/{node}".encode(), handler, ffi.NULL)
        device.node = self.root / "dev" / node
        device.links = [self.root / "sys/bus/usb/devices" / name for name in (port, f"{port}:1.0")]

    def close(self):
        library().g_object_unref(self._handle)
