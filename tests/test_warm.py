"""After `seqcna warm`, an install that was moved and lost its file times compiles nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pysam
import pytest

import seqcna
from seqcna.demo import exomes, tumour

# Each runs through the command line, with real data or with other options than `seqcna warm` uses.
COMMANDS = """
count {demo}/child.bam --snps {demo}/sites.vcf.gz -o counts
count {data}/reads/nanopore-NA12878.bam -o counts
count 3.0.cram -o counts
count 3.1.cram --snps {demo}/sites.vcf.gz --reference {demo}/reference.fa -o counts
call {demo}/case.bam --normal {demo}/normal1.bam --reference {demo}/reference.fa -o genome
call {demo}/child.bam {demo}/mother.bam {demo}/father.bam --snps {demo}/sites.vcf.gz --pedigree {demo}/families.ped --panel {demo}/panel.vcf.gz -o trio
call exomes/exome1.bam --normal exomes/exome2.bam --normal exomes/exome3.bam --normal exomes/exome4.bam --targets exomes/targets.bed -o exome
call {data}/tumours/stomach.vcf.gz --tumour -o tumour
call pair/tumour.bam --normal pair/blood.bam --pairs pair/pairs.tsv --snps pair/sites.vcf.gz -o pair-results
array {data}/trio/father.txt {data}/trio/mother.txt {data}/trio/offspring.txt --markers {data}/trio/example.pfb -o arrays
segment {data}/chr2-1kb/log2.tsv.gz -o segments.tsv
mappability {demo}/reference.fa -k 36 -o k36.bw
"""  # noqa: E501


def run(install, words, folder, **settings):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"PYTHONPATH": str(install), "HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, **settings}
    command = [sys.executable, "-P", "-m", "seqcna", *words]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture
def install(tmp_path):
    package = Path(seqcna.__file__).parent
    shutil.copytree(package, tmp_path / "built" / "seqcna", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path / "built"


def test_a_warm_install_compiles_nothing(install, tmp_path, data, demo_inputs):
    done = run(install, ["warm"], tmp_path)
    assert done.returncode == 0, done.stderr
    moved = install.rename(tmp_path / "mounted")
    for path in moved.rglob("*"):
        os.utime(path, (0, 0))
    exomes.write_batch(tmp_path / "exomes")
    tumour.write_pair(tmp_path / "pair")
    for version in ("3.0", "3.1"):
        words = (
            "-T",
            demo_inputs / "reference.fa",
            "-o",
            tmp_path / f"{version}.cram",
            demo_inputs / "mother.bam",
        )
        pysam.view("-O", f"cram,version={version}", *map(str, words), catch_stdout=False)
    for line in COMMANDS.strip().split("\n"):
        words = [word.format(demo=demo_inputs, data=data) for word in line.split()]
        done = run(moved, words, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "compiled"))
        assert done.returncode == 0, done.stderr
    assert [path.name for path in (tmp_path / "compiled").rglob("*")] == []


def test_warm_refuses_what_it_cannot_do(install, tmp_path):
    (install / "seqcna" / "__pycache__").touch()  # nothing can be made below a file, even by root
    done = run(install, ["warm", "--cpu", "z80"], tmp_path)
    assert (done.returncode, "choose from" in done.stderr) == (2, True)
    done = run(install, ["warm"], tmp_path)
    assert (done.returncode, "NUMBA_CACHE_DIR" in done.stderr) == (2, True)
