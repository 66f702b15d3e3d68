"""Which changes to a protein make its gene count as mutated.

Most missense changes are passengers, so one counts only at a known hotspot. A truncating change destroys the protein,
so it counts in any gene but an oncogene, where the hotspots do the opposite.
"""

import re

TRUNCATING, MISSENSE, IN_FRAME, SILENT, UNREADABLE = "truncating", "missense", "in-frame", "silent", "unreadable"
# What becomes of a change. The first two count.
LOSS, HOTSPOT = "loss-of-function", "hotspot"
PASSENGER, BROKEN_ONCOGENE = "missense or in-frame outside hotspots", "truncating in an oncogene"

# A residue and its codon takes missense changes there, and the residue keeps other transcripts' numbering out. A range
# takes in-frame changes. BRAF V640, GNAS R844 and MYD88 L252 to L273 are one hotspot each as other transcripts count.
ONCOGENES = {
    "ABL1": "G250 Y253 E255 T315 F317 M351 F359",
    "AKT1": "E17 L52 Q79",
    "AKT2": "E17",
    "AKT3": "E17",
    "ALK": "I1171 F1174 L1196 G1202 F1245 R1275",
    "AR": "L702 W742 H875 T878",
    "ARAF": "S214",
    "BRAF": "G464 G466 G469 N581 D594 F595 G596 L597 V600 K601 V640 485-490 599-601",
    "CCNE1": "",
    "CDK4": "K22 R24",
    "CDK6": "",
    "CTNNB1": "D32 S33 G34 I35 H36 S37 T41 S45 K335 W383 N387 23-45",
    "EGFR": "R108 A289 G598 E709 G719 S768 T790 C797 L858 L861 729-775",
    "ERBB2": "S310 R678 L755 I767 D769 G776 V777 V842 L869 755-781",
    "ERBB3": "V104 A232 P262 G284 D297 T355 E928",
    "ESR1": "E380 S463 L536 Y537 D538",
    "FGFR1": "N546 K656",
    "FGFR2": "S252 P253 Y375 C382 N549 K659",
    "FGFR3": "R248 S249 G370 S371 Y373 G380 A391 K650",
    "FGFR4": "N535 V550",
    "FLT3": "N676 D835 I836 572-630 835-836",
    "GNA11": "R183 Q209",
    "GNAQ": "R183 Q209",
    "GNAS": "R201 Q227 R844",
    "HRAS": "G12 G13 A59 Q61 K117 A146",
    "IDH1": "R132",
    "IDH2": "R140 R172",
    "JAK2": "V617 R683 536-547",
    "KIT": "W557 V559 V560 L576 K642 V654 T670 D816 D820 N822 417-419 501-503 550-592",
    "KRAS": "G12 G13 V14 L19 Q22 A59 G60 Q61 K117 A146 10-13",
    "MAP2K1": "F53 Q56 K57 C121 P124 E203 51-58 98-104",
    "MAP2K2": "F57 Q60 C125 P128",
    "MAPK1": "E322",
    "MDM2": "",
    "MDM4": "",
    "MET": "Y1003 D1010 H1094 D1228 Y1230 M1250",
    "MPL": "S505 W515",
    "MTOR": "C1483 E1799 F1888 T1977 S2215 L2427 I2500",
    "MYC": "P57 T58 P72 T73",
    "MYCN": "P44",
    "MYD88": "L252 L260 L265 L273",
    "NFE2L2": "W24 Q26 D27 I28 D29 L30 G31 R34 D77 E79 T80 G81 E82 23-34 75-82",
    "NRAS": "G12 G13 A59 G60 Q61 K117 A146",
    "PDGFRA": "V561 N659 D842 560-571 842-848",
    "PIK3CA": "R38 E81 R88 R93 G106 R108 K111 G118 V344 N345 C378 C420 E453 P539 E542 E545 Q546 E726 Y1021 T1025 "
    "M1043 N1044 H1047 G1049 102-113 447-455",
    "PIK3CB": "E1051 D1067",
    "PTPN11": "G60 D61 E69 A72 T73 E76 S502 G503",
    "RAC1": "P29",
    "RAF1": "S257 S259 P261",
    "RET": "C609 C611 C618 C620 C630 C634 V804 A883 M918",
    "RIT1": "A77 F82 M90",
    "RRAS2": "G23 G24 Q72",
    "SF3B1": "E622 R625 H662 K666 K700 G742",
    "SMO": "L412 W535",
    "SRSF2": "P95 95-102",
    "U2AF1": "S34 Q157",
    "XPO1": "E571",
}
# Genes in which truncating changes count as well.
OTHER_HOTSPOTS = {
    "CDKN2A": "P48 H83 D84 D108 P114",
    "CREBBP": "R1446 Y1450 Y1482 Y1503 1680-1680",
    "DICER1": "E1705 D1709 D1810 E1813",
    "DNMT3A": "R882",
    "EP300": "D1399 Y1414",
    "EZH2": "Y641 Y646 A677 A682 A687 A692",
    "FBXW7": "R465 R479 R505 S582 R689",
    "H3-3A": "K28 G35 K27 G34",
    "PIK3R1": "G376 K379 N564 440-470 558-580",
    "POLE": "P286 S297 V411 A456 S459",
    "PPP2R1A": "P179 R183 S256",
    "RHOA": "R5 G17 E40 Y42",
    "SMAD4": "D351 P356 R361 G386 D537",
    "SMARCA4": "T910 G1162 R1189 R1192 G1232 R1243",
    "SPOP": "Y87 F102 W131 F133",
}
# Tumour suppressors that are commonly lost by missense changes all over a domain: its first and last codon. TP53's
# runs from DNA binding to tetramerisation, and leaves out the common polymorphism P72R.
DOMAINS = {"TP53": (100, 356), "PTEN": (14, 185), "VHL": (63, 204), "KEAP1": (77, 609), "STK11": (49, 309)}
# Changes at these splice sites skip MET's exon 14, which activates it.
MET_EXON_14 = (963, 1010)
CANCER_GENES = {*ONCOGENES, *OTHER_HOTSPOTS, *DOMAINS}

_NAMES = "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val Ter"
_LETTERS = dict(zip(_NAMES.upper().split(), "ARNDCQEGHILKMFPSTWYV*", strict=True))
_LONG = re.compile("|".join(_LETTERS))
_CHANGE = re.compile(r"(?P<old>[A-Z*-]?)(?P<first>\d+)(_[A-Z*]?(?P<last>\d+))?(?P<new>.+)")
_NEW = re.compile(r"[A-Z*=?]|%3D|[A-Z*]*(FS|EXT|DEL|INS|DUP|>|_SPLICE).*")
# The words of MAF, of the Sequence Ontology and of cBioPortal. The first that fits decides.
_CLASSES = {
    TRUNCATING: r"nonsense|stop.?gain|(?<!non)frame.?shift|start.?(site|lost|loss|codon)|truncat"
    r"|splice.?(site|acceptor|donor(?!.?(5th|region)))|^splic(e|ing)$",
    MISSENSE: r"missense|nonsynonymous",
    IN_FRAME: r"in.?frame|nonframeshift|protein.?altering",
    SILENT: r"silent|synonymous|intron|utr|flank|igr|rna|stream|intergenic|non.?coding|splice|stop",
}


def class_of(text: str) -> str:
    """The kind of change that a class such as ``Frame_Shift_Del`` or ``stop_gained`` stands for."""
    return next((kind for kind, words in _CLASSES.items() if re.search(words, text, re.I)), UNREADABLE)


def parse(change: str) -> tuple[str, str, int, int]:
    """The kind, old residue, and first and last codon of a protein change such as ``V600E`` or ``p.Arg213Ter``."""
    text = re.sub(r"^(.*[:\s])?P\.|[()\s]", "", change.upper())
    parts = _CHANGE.fullmatch(_LONG.sub(lambda name: _LETTERS[name[0]], text))
    if not parts or not _NEW.fullmatch(parts["new"]) or not (parts["old"] or len(parts["new"]) > 1):
        return UNREADABLE, "", 0, 0
    old, new, first = parts["old"], parts["new"], int(parts["first"])
    if old == "*" or new in (old, "=", "%3D"):
        kind = SILENT
    elif re.search(r"FS|SPLICE|[*X]$", new) or (old, first) == ("M", 1):
        kind = TRUNCATING
    else:
        kind = MISSENSE if len(new) == 1 else IN_FRAME
    return kind, old, first, int(parts["last"] or first)


def judge(gene: str, change: str, described: str) -> str:
    """What becomes of a change to a gene. Either the protein change or its class (``described``) may be blank."""
    parsed, old, first, last = parse(change)
    kind = class_of(described)
    if kind == UNREADABLE or (kind == MISSENSE and parsed == IN_FRAME):
        kind = parsed
    if kind in (SILENT, UNREADABLE):
        return kind
    if kind == TRUNCATING:
        if gene == "MET" and first in MET_EXON_14 and "splice" in f"{change} {described}".lower():
            return HOTSPOT
        return BROKEN_ONCOGENE if gene in ONCOGENES else LOSS
    if parsed == UNREADABLE and gene in CANCER_GENES:
        return UNREADABLE
    sites = (ONCOGENES.get(gene) or OTHER_HOTSPOTS.get(gene, "")).split()
    ranges = [DOMAINS[gene]] if gene in DOMAINS else []
    if kind == IN_FRAME:
        ranges += [(int(start), int(end)) for start, _, end in (site.partition("-") for site in sites) if end]
    is_in_range = any(first <= end and last >= start for start, end in ranges)
    return HOTSPOT if is_in_range or f"{old}{first}" in sites else PASSENGER
