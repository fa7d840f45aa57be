import pytest

from seqcna.demo.ownership import replacing_own_files
from seqcna.model import UsageError


def write(out, text, interrupt=False):
    with replacing_own_files(out, out / "results"):
        (out / "results").mkdir(parents=True, exist_ok=True)
        (out / "results" / "calls.tsv").write_text(text)
        if interrupt:
            raise KeyboardInterrupt


def test_own_files_are_replaced_even_after_an_interruption(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, "first", interrupt=True)
    bystanders = [tmp_path / "notes.txt", tmp_path / "results" / ".DS_Store"]
    for path in bystanders:
        path.write_text("mine")
    write(tmp_path, "second")
    assert (tmp_path / "results" / "calls.tsv").read_text() == "second"
    assert [path.read_text() for path in bystanders] == ["mine", "mine"]


@pytest.mark.parametrize("after_a_demo", [False, True])
def test_other_files_are_kept(tmp_path, after_a_demo):
    calls = tmp_path / "results" / "calls.tsv"
    calls.parent.mkdir()
    if after_a_demo:
        write(tmp_path, "demo")
    calls.write_text("a patient's")
    for _ in range(2):  # a refusal must not adopt the file
        with pytest.raises(UsageError, match=r"calls\.tsv.*another folder"):
            write(tmp_path, "demo")
    assert calls.read_text() == "a patient's"


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(UsageError, match="is a file"):
        write(tmp_path / "out", "demo")
