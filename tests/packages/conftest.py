import pytest
from outside import BUILD, SENTENCE, TOOLS, package, run


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A character GPT that knows SENTENCE by heart."""
    folder = tmp_path_factory.mktemp("model")
    (folder / "text.txt").write_text(SENTENCE * 100)
    flags = "--tokenizer char --layers 1 --heads 2 --width 32 --context 32 --batch 8 --steps 200"
    flags += " --lr 0.01 --warmup 10 --dropout 0 --device cpu --threads 1 --data text.txt --out run"
    run(BUILD / "weft", "train", *flags.split(), cwd=folder, env={"HOME": folder})
    return folder / "run" / "last"


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The archive, unpacked and then moved."""
    folder = tmp_path_factory.mktemp("archive")
    run("tar", "-xf", package("weft-*.tar.gz"), cwd=folder, env=TOOLS)
    (unpacked,) = folder.iterdir()
    return unpacked.rename(folder / "moved elsewhere")
