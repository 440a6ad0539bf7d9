"""One rank's checks of the collectives against NumPy. Every rank can make every rank's input."""

import sys

import numpy as np
import weft

world = weft.distributed.world()
rank, size = world.rank, world.size
OPS = {"sum": np.sum, "product": np.prod, "min": np.min, "max": np.max}
ON_BOTH = ["float32", "float16", "int32", "uint32", "int8", "bool"]
ON_CPU = ["float64", "int64", "uint64", "complex64"]


def values(of_rank, dtype, shape):
    """Small whole numbers, whose sums and products are exact in any order."""
    numbers = np.random.default_rng(of_rank).integers(-3, 4, (2, *shape))
    return np.asarray(numbers[0] + 1j * numbers[1] if "complex" in dtype else numbers[0]).astype(
        dtype
    )


def check(found, expected, device):
    assert found.device.startswith(device)
    np.testing.assert_array_equal(found.numpy(), expected, strict=True)


def check_collectives(dtype, shape, device):
    everyone = np.stack([values(each, dtype, shape) for each in range(size)])
    own = np.array(everyone[rank])
    x = weft.tensor(own.T.copy(), device).T  # strided
    for name, reduce in OPS.items():
        if "complex" in dtype and name != "sum":
            continue
        expected = np.asarray(reduce(everyone, axis=0)).astype(dtype)
        check(world.all_reduce(x, name), expected, device)
        if shape:
            check(world.reduce_scatter(x, name), np.split(expected, size)[rank], device)
    check(world.all_gather(x), everyone, device)
    check(world.broadcast(x, size - 1), np.array(everyone[-1]), device)
    if rank == 0:
        for other in range(1, size):
            check(world.receive(other, device), np.array(everyone[other]), device)
    else:
        world.send(x, 0)
    check(x, own, device)


def refused(error, text, call):
    try:
        call()
    except error as thrown:
        assert text in str(thrown), thrown
    else:
        raise AssertionError(f"no error about '{text}'")


def check_groups_and_tags():
    assert (world.machine, world.local_rank, world.local_size) == (0, rank, size)
    part = world.split(rank % 2, key=-rank)
    members = list(range(rank % 2, size, 2))[::-1]
    assert (part.rank, part.size) == (members.index(rank), len(members))
    assert part.all_gather(weft.tensor(rank)).tolist() == members
    assert world.broadcast(weft.arange(5 if rank == 0 else 0)).tolist() == [0, 1, 2, 3, 4]
    if size > 1 and rank == 1:
        world.send(weft.tensor(10), 0, tag=1)
        world.send(weft.tensor(20), 0, tag=2)
    elif size > 1 and rank == 0:
        assert [world.receive(1, tag=tag).item() for tag in (2, 1)] == [20, 10]
    world.barrier()


def check_mistakes():
    x = weft.ones(2 * size + 1)
    refused(ValueError, "no rank 9", lambda: world.broadcast(x, 9))
    refused(ValueError, "is this process", lambda: world.send(x, rank))
    refused(ValueError, "not one of", lambda: world.all_reduce(x, "mean"))
    if size > 1:
        refused(ValueError, "do not divide", lambda: world.reduce_scatter(x))
        refused(ValueError, "disagree", lambda: world.all_reduce(weft.ones(1 + rank)))
        refused(ValueError, "disagree", lambda: world.all_gather(x) if rank else world.barrier())


def check_everything():
    for dtype in ON_BOTH + ON_CPU:
        check_collectives(dtype, (2 * size, 3), "cpu")
    for shape in [(), (0, 2), (size, 100_000)]:
        check_collectives("float32", shape, "cpu")
    check_collectives("float32", (size, 3), "gpu")
    check_groups_and_tags()
    check_mistakes()
    passed = world.all_reduce(weft.tensor(1)).item()
    if rank == 0:
        print(passed, "passed")


def raise_while_others_wait():
    if rank == 1:
        raise RuntimeError("rank 1 gives up")
    world.receive(1)


def train():
    settings = {"tokenizer": "char", "layers": 1, "width": 32, "context": 16, "batch": 4}
    summary = weft.train(data="text.txt", out="run", steps=4, device="cpu", ranks=world, **settings)
    assert summary.status == "finished"


globals()[sys.argv[1]]()
