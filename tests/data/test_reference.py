import gzip

import pandas as pd
import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.io.sources import Upload
from biovnn_core.reference.dgidb import read_categories, read_interactions
from biovnn_core.reference.hierarchy import ROOT
from biovnn_core.reference.knowledge import read_reference

FILES = {
    "ReactomePathways.gmt": "Same β --> name |R-HSA-1|MYC|tat|PB1|NP\nSame β --> name|R-HSA-2|KRAS|AARS\n"
    "Viral|R-HSA-3|gag\nMouse|R-MMU-2|KRAS",
    "ReactomePathwaysRelation.txt": "R-HSA-9|R-HSA-1\nR-HSA-1|R-HSA-2\nR-MMU-1|R-MMU-2",
    "ReactomePathways.txt": "R-HSA-9|Top|Homo sapiens\nR-MMU-1|Top|Mus musculus",
    "NCBI2ReactomeReactions.txt": "3845|R-HSA-7|url|RAS binds|TAS|Homo sapiens\n"
    "3845|R-HSA-7|url|RAS binds|IEA|Homo sapiens\n4609|R-MMU-7|url|Other|IEA|Mus musculus\n"
    "155030|R-HSA-8|url|Gag binds|TAS|Homo sapiens",
    "interactions.tsv": "gene_name|drug_name\nKRAS|SOTORASIB\nTP53|COTI-2",
    "categories.tsv": "name|category\nKRAS|ENZYME\nMYC|TRANSCRIPTION FACTOR",
}


def upload(text):
    return Upload("file", text.replace("|", "\t").encode())


@pytest.mark.parametrize("compressed", [False, True])
def test_a_folder(tmp_path, compressed):
    for name, text in FILES.items():
        content = upload(text).content
        (tmp_path / (name + ".gz" * compressed)).write_bytes(gzip.compress(content) if compressed else content)
    reference = read_reference(tmp_path)
    assert reference.hierarchy.ids == ["R-HSA-2", "R-HSA-1", "R-HSA-9", ROOT]
    assert list(reference.hierarchy.names.values())[:3] == ["Same β --> name", "Same β --> name", "Top"]
    assert reference.hierarchy.genes["R-HSA-9"] == {"MYC", "KRAS", "AARS1"}
    assert reference.reactions.to_numpy().tolist() == [["KRAS", "R-HSA-7", "RAS binds"]]
    assert reference.druggable == {"KRAS"}
    assert sorted(reference.files) == sorted(tmp_path.iterdir())


def test_the_embedded_reactome_serves_without_gene_sets(tmp_path):
    alone = read_reference()
    assert "KRAS" in alone.hierarchy.genes["R-HSA-5673001"]
    assert alone.reactions.empty and alone.drugs.empty and alone.druggable is None
    (tmp_path / "interactions.tsv").write_bytes(upload(FILES["interactions.tsv"]).content)
    with_drugs = read_reference(tmp_path)
    assert with_drugs.hierarchy.relations == alone.hierarchy.relations
    assert with_drugs.drugs.dtypes.equals(alone.drugs.dtypes) and len(with_drugs.drugs) == 2


def test_folders_that_do_not_serve(tmp_path):
    with pytest.raises(InputError, match="holds no reference files"):
        read_reference(tmp_path)
    with pytest.raises(InputError, match="Cannot read the folder"):
        read_reference(tmp_path / "absent")


@pytest.mark.parametrize(
    ("start", "key", "title"),
    [
        ("Mine|R-HSA-1|Reactome Pathway", "R-HSA-1", "Mine"),
        ("HALLMARK_MINE|http://example.org/mine", "HALLMARK_MINE", "HALLMARK_MINE"),
        ("GO:0000001|mine", "GO:0000001", "mine"),
        ("mine (GO:0000001)|", "GO:0000001", "mine"),
        ("root|", "root set", "root"),
    ],
)
def test_gmt_layouts(start, key, title):
    hierarchy = read_reference(gene_sets=upload(f"{start}|KRAS|4609|\n")).hierarchy
    assert (hierarchy.names[key], hierarchy.genes[key]) == (title, {"KRAS", "MYC"})


def test_a_folder_with_other_gene_sets(tmp_path):
    (tmp_path / "mine.gmt").write_text("a\t\tkras\nb\t\tMYC\n")
    (tmp_path / "relations.csv").write_text("child,parent\nb,a\n")
    assert read_reference(tmp_path).hierarchy.relations == [("a", "b"), (ROOT, "a")]


@pytest.mark.parametrize(
    ("sets", "relations", "message"),
    [
        ("a||KRAS\nb||MYC", "a|b\nb|a", "cycle: (a → b → a|b → a → b)"),
        ("a||KRAS\nb||MYC", "c|d", "names none of the gene sets"),
        ("a||KRAS\na||MYC", "a|b", "two different gene sets called 'a'"),
        ("a,b,KRAS", "a|b", "no sets of known human genes"),
    ],
)
def test_refusals(sets, relations, message):
    with pytest.raises(InputError, match=message):
        read_reference(gene_sets=upload(sets), relations=upload(relations))


@pytest.mark.parametrize("column", ["approved", "drug_is_approved"])
def test_interactions(column):
    rows = ["AARS|A|TRUE", "AARS1|A|NULL", 'KRAS|5"-B|false', "KRAS|C|NULL", "NULL|D|TRUE", "MYC|NULL|NULL"]
    drugs, genes = read_interactions(
        upload("\n".join(["# version 5", "Saved in May", f"gene_name|drug_name|{column}", *rows]))
    )
    assert drugs.to_numpy()[:, :3].tolist() == [["AARS1", "A", True], ["KRAS", '5"-B', False], ["KRAS", "C", pd.NA]]
    assert set(genes.values()) == {"AARS1", "KRAS", "MYC"}


def test_placeholders_are_no_names_and_prefixed_claims_resolve(tmp_path):
    rows = [
        "gene_claim_name|gene_name|interaction_type|interaction_score|drug_claim_name|drug_name",
        "NCBIGENE:3845|NULL|NULL|NULL|AMG 510|SOTORASIB",
        "KRAS|KRAS|inhibitor|2.5|AMG 510|SOTORASIB",
        "KRAS|KRAS|inhibitor|9|392|CHEMBL:CHEMBL1627429",
        "UNIPROT:P15056|BRAF|NULL|1|Plx-4720|CHEMBL72862",
        "ENSEMBL:ENSG00000136997|NULL|NULL|1|Omomyc|NULL",
        "19|NULL|agonist|1|A|A",
    ]
    (tmp_path / "interactions.tsv").write_bytes(upload("\n".join(rows)).content)
    categories = "name|category\nNCBIGENE:3845|ENZYME\nUNIPROT:P15056|KINASE\nENSEMBL:ENSG00000136997|OTHER"
    (tmp_path / "categories.tsv").write_bytes(upload(categories).content)
    reference = read_reference(tmp_path)
    assert reference.drugs["drug"].tolist() == ["PLX-4720", "SOTORASIB", "OMOMYC"]
    assert reference.drugs.loc[1, ["gene", "interaction", "score"]].tolist() == ["KRAS", "inhibitor", 2.5]
    assert reference.druggable == {"BRAF", "KRAS", "MYC"}


@pytest.mark.parametrize(
    "header", ["gene_claim_name|gene_category_name", "name|category", "name|name-2", "entrez_gene_symbol|category"]
)
def test_categories(header):
    assert read_categories(upload(f"{header}\nHER2|KINASE\nnothing|KINASE\nMYC|NULL")) == {"ERBB2"}


@pytest.mark.parametrize("share", [0.07, 0.5, 0.98])
def test_reactome_s_relations_cut_at_the_end_of_a_row_are_refused(share):
    rows = [f"{parent}|{child}" for parent, child in sorted(read_reference().hierarchy.relations) if parent != ROOT]
    with pytest.raises(InputError, match=r"file is cut off .*: it gives no parent to [\d,]+ Reactome"):
        read_reference(relations=upload("\n".join(rows[: int(share * len(rows))])))


def test_other_relations_that_are_cut_or_few():
    sets = upload("\n".join(f"{name}||KRAS" for name in "abcdef"))
    with pytest.raises(InputError, match="cut off: its last row has no child"):
        read_reference(gene_sets=sets, relations=upload("a|b\na|c\na"))
    assert "gives no parent to 5 of the 6" in read_reference(gene_sets=sets, relations=upload("a|b")).notes[0]
    assert read_reference(gene_sets=sets).notes == read_reference().notes == []
