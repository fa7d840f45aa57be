"""Centromeres and pseudoautosomal regions of the human builds."""

from collections.abc import Mapping
from dataclasses import dataclass

Span = tuple[int, int]
CHROMOSOMES = (*map(str, range(1, 23)), "X", "Y")


@dataclass(frozen=True)
class Build:
    """Keys are canonical contig names."""

    name: str
    aliases: tuple[str, ...]
    lengths: Mapping[str, int]
    centromeres: Mapping[str, Span]
    pseudoautosomal: Mapping[str, tuple[Span, ...]]


def _build(
    name: str, alias: str, lengths: str, centromeres_kb: str, x: tuple[Span, ...], y: tuple[Span, ...]
) -> Build:
    spans = [text.split("-") for text in centromeres_kb.split()]
    return Build(
        name,
        (alias,),
        dict(zip(CHROMOSOMES, map(int, lengths.split()), strict=True)),
        {chrom: (int(a) * 1000, int(b) * 1000) for chrom, (a, b) in zip(CHROMOSOMES, spans, strict=True)},
        {"X": x, "Y": y},
    )


BUILDS = (
    _build(
        "NCBI36",
        "hg18",
        "1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1",
        "121236-123476 91689-94689 90587-93487 49354-52354 46441-49441 58938-61938 58058-61058 "
        "43958-46958 47107-50107 39244-41624 51450-54450 34747-36142 16000-17868 15070-18070 15260-18260 "
        "35143-36943 22187-22287 15400-16764 26923-29923 26267-28033 10260-13260 11330-14330 58598-61598 "
        "11253-11653",
        ((0, 2709520), (154584237, 154913754)),
        ((0, 2709520), (57443437, 57772954)),
    ),
    _build(
        "GRCh37",
        "hg19",
        "1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1",
        "121535-124535 92326-95326 90504-93504 49660-52660 46405-49405 58830-61830 58054-61054 "
        "43838-46838 47367-50367 39254-42254 51644-54644 34856-37856 16000-19000 16000-19000 17000-20000 "
        "35335-38335 22263-25263 15460-18460 24681-27681 26369-29369 11288-14288 13000-16000 58632-61632 "
        "10104-13104",
        ((60000, 2699520), (154931043, 155260560)),
        ((10000, 2649520), (59034049, 59363566)),
    ),
    _build(
        "GRCh38",
        "hg38",
        "1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1",
        "122026-125184 92188-94090 90772-93655 49708-51743 46485-50059 58553-59829 58169-60828 "
        "44033-45877 43236-45518 39686-41593 51078-54425 34769-37185 16000-18051 16000-18173 17000-19725 "
        "36311-38280 22813-26885 15460-20861 24498-27190 26436-30038 10864-12915 12954-15054 58605-62412 "
        "10316-10544",
        ((10000, 2781479), (155701382, 156030895)),
        ((10000, 2781479), (56887902, 57217415)),
    ),
)
