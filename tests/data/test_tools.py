"""Files as the field's tools write them: only samples are samples, and what describes them is kept."""

import gzip
import io
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from biovnn_core.common.errors import InputError
from biovnn_core.data.expression import read_expression
from biovnn_core.io.sources import Upload
from biovnn_core.reference.genes import protein_coding

GENES = ["TP53", "KRAS", "EGFR", "MYC", "AARS1", "SEPTIN6"]
ENTREZ = ["7157", "3845", "1956", "4609", "16", "23157"]
ENSEMBL = [f"ENSG00000{number}" for number in ["141510", "133703", "146648", "136997", "090861", "125354"]]
VALUES = [[1.5, 20.25, 0, 1300.5, 7, 0.125], [3, 0.5, 11, 2.75, 90, 4], [8, 1, 6, 0, 2, 33]]
CLEAN = pd.DataFrame(VALUES, list("abc"), GENES, dtype="float32")
GROUPS = {"a": "treated", "b": "treated", "c": "control"}


def rows(template):
    """A row for each gene, with tabs for the template's commas."""
    facts = zip(GENES, ENTREZ, ENSEMBL, ["1", "2", "3", "4", "5", "X"], *VALUES, strict=True)
    return "".join(
        template.format(gene=gene, entrez=entrez, id=name, chr=chromosome, a=a, b=b, c=c, place=int(entrez) * 9000)
        + "\n"
        for gene, entrez, name, chromosome, a, b, c in facts
    )


def read(text, name="c.tsv"):
    return read_expression(Upload(name, text.replace(",", "\t").encode()))


def assert_same(values, expected=CLEAN):
    pd.testing.assert_frame_equal(values, expected, check_exact=True, check_names=False)


BODY = rows("{gene},{a},{b},{c}")


@pytest.mark.parametrize(
    "name",
    [
        *(f"{{id}}.5{mark}{{gene}}" for mark in "_|: -"),
        *(f"{{gene}}{mark}{{id}}" for mark in "_|: ."),
        "{id}.5_2",
        "gene:{id}",
        "gene-{gene}",
        "ENSG00000999999.1_{gene}",
        "MSTRG.{entrez}|{gene}",
        "{gene}|MSTRG.1",
        "XLOC_000001_{gene}",
        "{entrez}_{gene}",
        "{gene}:{entrez}",
        "1|{gene}",
    ],
)
def test_an_id_joined_to_a_symbol(name):
    assert_same(read("gene,a,b,c\n" + rows(name + ",{a},{b},{c}")).values)


SERIES = "".join(f'!Series_{number},"a "quoted" title"\n' for number in range(60))
ANNOTATED = {
    "above": "group,treated,treated,control\ngene,a,b,c\n" + BODY,
    "above, over a blank": "group,treated,treated,control\nrun,x,y,z\n,a,b,c\n" + BODY,
    "below": "gene,a,b,c\nage,40,50,61\nsex,F,M,F\ngroup,treated,treated,control\n" + BODY,
    "last": "gene,a,b,c\n" + BODY + "group,treated,treated,control\n",
    "genes last": "treated,treated,control,group\na,b,c,gene\n" + rows("{a},{b},{c},{gene}"),
    "comment": "#group,treated,treated,control\ngene,a,b,c\n" + BODY,
    "beside ids": ",group,treated,treated,control\nid,symbol,a,b,c\n" + rows("{id},{gene},{a},{b},{c}"),
    "pandas": "group,treated,treated,control\nsample,a,b,c\ngene,,,\n" + BODY,
    "GCT": "#1.3\n6,3,1,2\nid,d,a,b,c\nTP53,na,0,1,0\ngroup,na,treated,treated,control\n"
    + rows("{gene},1,{a},{b},{c}"),
    "GEO": SERIES
    + '!Sample_title,"x","y","z"\n!Sample_characteristics_ch1,"age: 4","age: 5","age: 6"\n'
    + '!Sample_characteristics_ch1,"group: treated","group: treated","group: control"\n'
    + '!series_matrix_table_begin\n"ID_REF","a","b","c"\n'
    + BODY
    + "!series_matrix_table_end\n",
    "column": CLEAN.assign(group=GROUPS, date="2024-01-05").to_csv(),
    "column first": CLEAN.reset_index(names="label").set_axis(pd.Index(GROUPS.values(), name="group")).to_csv(),
    "cBioPortal": CLEAN.assign(group=GROUPS)
    .set_axis(pd.MultiIndex.from_product([["brca"], list("abc")], names=["STUDY_ID", "SAMPLE_ID"]))
    .to_csv(),
}


@pytest.mark.parametrize("form", ANNOTATED)
def test_annotations_are_kept_and_named(form):
    expression = read(ANNOTATED[form])
    assert_same(expression.values)
    assert expression.annotations["group"].to_dict() == GROUPS
    assert any("annotations" in line and "group" in line for line in expression.reports[0].lines())


def test_annotations_are_text_and_cover_every_sample():
    plain = Upload("d.csv", b"gene,d\nTP53,1\nKRAS,2\n")
    assert read_expression(plain).annotations.empty
    expression = read_expression(CLEAN.assign(purity=[0.3, np.nan, 1], sex=[0, 1, 1]), plain)
    assert list(expression.values) == GENES
    assert expression.annotations.fillna("?").to_dict("list") == {
        "purity": ["0.3", "?", "1", "?"],
        "sex": ["0", "1", "1", "?"],
    }


SEVERAL = {
    "Firehose": "Hybridization REF,a,b,c\ngene_id,normalized_count,normalized_count,normalized_count\n?|1001304,0,0,0\n"
    + rows("{gene}|{entrez},{a},{b},{c}"),
    "Firehose in full": "Hybridization REF,a,a,a,b,b,b,c,c,c\ngene_id"
    + ",raw_count,scaled_estimate,transcript_id" * 3
    + "\n"
    + rows("{gene}|{entrez},9,{a},uc001,9,{b},uc001,9,{c},uc001"),
    "positions": "gene,a,b,c,gene_chr,gene_start\n" + rows("{gene},{a},{b},{c},{chr},{place}"),
    "no chromosome": "gene,start,stop,a,b,c\n" + rows("{gene},{place},{place},{a},{b},{c}"),
    "BioMart": "Gene stable ID,Chromosome/scaffold name,Gene start (bp),Gene % GC content,a,b,c\n"
    + rows("{id},{chr},{place},40.5,{a},{b},{c}"),
    "GC content": "gene,length,GC,a,b,c\n" + rows("{gene},9,0.4,{a},{b},{c}"),
    "GC in percent": "gene,% GC,a,b,c\n" + rows("{gene},41%,{a},{b},{c}"),
    "GRanges": ",seqnames,start,end,width,strand,a,b,c\n" + rows("{gene},{chr},1,9,9,+,{a},{b},{c}"),
    "BED": "#chr,start,end,gene_id,a,b,c\n" + rows("{chr},1,9,{id},{a},{b},{c}"),
    "featureCounts": '# Program:featureCounts v2; Command:"featureCounts" "-a"\n'
    + "Geneid,Chr,Start,End,Strand,Length,a,b,c\n"
    + rows("{id},{chr};{chr},1;5,3;9,+;+,8,{a},{b},{c}"),
    "HOMER": "name,hg38_chr,Copies,a,b,c\n" + rows("{gene},{chr},1,{a},{b},{c}"),
    "Xena": "sample,a,b,c\n" + BODY,
    "two measures": "gene,a_count,a_TPM,b_count,b_TPM,c_count,c_TPM\n" + rows("{gene},9,{a},9,{b},9,{c}"),
    "Ballgown": "gene,cov.a,FPKM.a,cov.b,FPKM.b,cov.c,FPKM.c\n" + rows("{gene},9,{a},9,{b},9,{c}"),
    "Cuffdiff": "gene,a_FPKM,a_conf_lo,a_status,b_FPKM,b_conf_lo,b_status,c_FPKM,c_conf_lo,c_status\n"
    + rows("{gene},{a},0,OK,{b},0,OK,{c},0,OK"),
    "DESeq2": "gene,baseMean,log2FoldChange,lfcSE,stat,pvalue,padj,a,b,c\n" + rows("{gene},1,2,3,4,0,0,{a},{b},{c}"),
    "summaries": "gene,a,b,c,Mean,SD\n" + rows("{gene},{a},{b},{c},1,2"),
}


@pytest.mark.parametrize("form", SEVERAL)
def test_only_samples_are_samples(form):
    assert_same(read(SEVERAL[form]).values)


STAR = "N_unmapped,9,9,9\nN_noFeature,1,900,2\n"
ONE = {
    "htseq with names": rows("{id},{gene},{c}") + "__no_feature,,9\n",
    "htseq from 5S_rRNA": "5S_rRNA,6\n" + rows("{gene},{c}"),
    "htseq with a tab to spare": rows("{gene},{c},"),
    "htseq from a clone": "AC000061.1,0\n" + rows("{gene},{c}"),
    "htseq from a word": "Vault,0\n" + rows("{gene},{c}") + "__no_feature,9\n",
    "STAR, reverse": STAR + rows("{id},40,0,{c}"),
    "STAR, forward": STAR + rows("{id},40,{c},0"),
    "STAR, unstranded": STAR + rows("{id},{c},5,5"),
    "STAR, trimmed": rows("{id},{c},0,{c}"),
    "Cufflinks": "tracking_id,class_code,gene_short_name,locus,length,coverage,"
    + "FPKM,FPKM_conf_lo,FPKM_conf_hi,FPKM_status\n"
    + rows("XLOC_{entrez},-,{gene},{chr}:1-9,-,-,{c},0,99,OK"),
    "StringTie": "Gene ID,Gene Name,Reference,Strand,Start,End,Coverage,FPKM,TPM\n"
    + "STRG.1,-,1,+,1,9,2,3,4\n" * 7
    + rows("{id},{gene},{chr},+,1,9,2,3,{c}"),
    "Salmon": "Name,Length,EffectiveLength,TPM,NumReads\n" + rows("{id},9,8,{c},5"),
    "kallisto": "target_id,length,eff_length,est_counts,tpm\n" + rows("{id},9,8,5,{c}"),
    "measures and more": "gene,num_exons,expected_count,FPKM\n" + rows("{gene},9,5,{c}"),
}


@pytest.mark.parametrize("form", ONE)
def test_one_sample_is_named_by_its_file(form):
    assert_same(read(ONE[form]).values, CLEAN.loc[["c"]])


@pytest.mark.parametrize("header", ["gene,6", ",6", "V1,6", "hg38 gene,6", "probe,6", "gene,sample"])
def test_a_header_with_an_odd_name_stays_a_header(header):
    assert read(f"{header}\n" + rows("{gene},{c}")).values.index.tolist() == [header.split(",")[1]]


def test_samples_named_by_numbers_below_an_annotation():
    assert read("group,x,x,y\ngene,001,002,003\n" + BODY).annotations["group"].to_dict() == {
        "001": "x",
        "002": "x",
        "003": "y",
    }


@pytest.mark.parametrize("title", ["GC", "gc"])
def test_gc_among_genes_is_the_gene(title):
    assert_same(read(CLEAN.assign(**{title: 2.0}).to_csv()).values, CLEAN.assign(GC=2.0).astype("float32"))


def test_lengths_are_no_entrez_ids():
    expression = read("gene,Length,a,b,c\nnovel,2064,1,1,1\n" + rows("{gene},{entrez},{a},{b},{c}"))
    assert_same(expression.values)


LONG = CLEAN.rename_axis(index="sample", columns="gene").stack().rename("TPM").reset_index()


@pytest.mark.parametrize("order", list(permutations(LONG.columns)))
@pytest.mark.parametrize("by", ["sample", "gene"])
def test_long_tables(order, by):
    table = LONG.sort_values(by, kind="stable")[list(order)]
    assert_same(read(table.to_csv(index=False)).values[GENES])
    assert_same(read_expression(table.reset_index(drop=True)).values[GENES])


def test_long_tables_with_more_columns_gaps_and_other_titles():
    table = LONG.assign(group=LONG["sample"].map(GROUPS), age=LONG["sample"].map({"a": 4, "b": 5, "c": 6}))
    table = table.assign(count=range(18), id=ENSEMBL * 3).rename(columns={"sample": "variable"})
    expression = read(table.iloc[:-1].to_csv())
    assert_same(expression.values, CLEAN.mask(CLEAN == 33))
    assert expression.annotations.to_dict("list") == {"group": list(GROUPS.values()), "age": ["4", "5", "6"]}
    numbered = pd.DataFrame({"n": VALUES[2] * 2, "patient": [1] * 6 + [2] * 6, "gene": GENES * 2})
    assert_same(read(numbered.to_csv(index=False)).values, CLEAN.loc[["c", "c"]].set_axis(["1", "2"]))
    assert_same(read(LONG.head(6).to_csv(index=False), "other.tsv").values, CLEAN.loc[["a"]])


def test_probes_of_one_gene_are_no_long_table():
    expression = read("probe,gene,c\n" + rows("{entrez}_at,{gene},{c}") + rows("{entrez}_s_at,{gene},0"))
    assert_same(expression.values, CLEAN.loc[["c"]])
    assert expression.reports[0].duplicated == GENES


REFUSED = {
    "nearly every gene more than once": "gene,TPM\n" + rows("{gene},{a}") + rows("{gene},{b}"),
    "one column that names the sample": "gene,line,drug,TPM\n"
    + "".join(rows(f"{{gene}},{line},{drug},1") for line in "xy" for drug in "uv"),
    r"no one column holds the values \(x, y": "gene,s,x,y\n" + rows("{gene},u,{a},{b}") + rows("{gene},v,{b},{c}"),
    "mouse.*Tp53.*If they are human.*capitals": "gene,a,b,c\n" + BODY.title(),
    "transcript ids, such as ENST0": ",tpm\n" + "".join(f"ENST{number:011},1\n" for number in range(300_000)),
    "transcript ids, such as TP53-201": "name,a\n" + rows("{gene}-201,1"),
    "transcript ids, such as ENST1": "gene,t_name,FPKM\n"
    + rows("{gene},ENST1000{entrez}1,1")
    + rows("{gene},ENST1000{entrez}2,1"),
    "results of a test": "gene,log2FoldChange,pvalue\n" + rows("{gene},{a},0.5"),
    r"results of a test \(logFC": "gene,logFC,AveExpr,t,P.Value,adj.P.Val,B\n" + rows("{gene},{a},1,2,0.5,0.5,3"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message):
    with pytest.raises(InputError, match=f"^c.tsv.*{message}"):
        read(REFUSED[message])


def test_more_genes_than_gencode_has():
    names = protein_coding()[:2000] + [f"ENSG009{number:08}" for number in range(80_000)]
    content = gzip.compress(("gene,a\n" + ",1\n".join(names) + ",1\n").encode(), 1)
    assert read_expression(Upload("a.gz", content)).values.shape == (1, 2000)


def test_no_sheet_is_chosen_in_silence():
    pytest.importorskip("openpyxl")

    def workbook(**sheets):
        with pd.ExcelWriter(packed := io.BytesIO()) as writer:
            for title, sheet in sheets.items():
                sheet.to_excel(writer, sheet_name=title)
        return Upload("book.xlsx", packed.getvalue())

    reference = CLEAN.iloc[[0] * 12].set_axis([f"r{number}" for number in range(12)]).T
    with pytest.raises(InputError, match="several sheets: 'mine', 'reference'"):
        read_expression(workbook(mine=CLEAN.T[["a"]], reference=reference))
    [report] = read_expression(workbook(about=pd.DataFrame(columns=["Run 4"]), tpm=CLEAN)).reports
    assert "Read the sheet 'tpm', and not the smaller 'about'." in report.notes


def h5ad(numbers, samples, genes):
    h5py = pytest.importorskip("h5py")
    with h5py.File(packed := io.BytesIO(), "w") as file:
        if sparse.issparse(numbers):
            file.create_group("X").attrs.update({"encoding-type": f"{numbers.format}_matrix", "shape": numbers.shape})
            file["X"].update(data=numbers.data, indices=numbers.indices, indptr=numbers.indptr)
        else:
            file["X"] = numbers
        file.create_group("obs").attrs.update({"_index": "_index", "column-order": ["group"]})
        file.create_group("var").attrs.update({"_index": "row", "column-order": ["symbol"]})
        file["obs/_index"], file["var/row"], file["var/symbol"] = samples, list(map(str, range(len(genes)))), genes
        file["obs/group/categories"], file["obs/group/codes"] = (
            ["control", "treated"],
            np.resize([1, 1, 0], len(samples)),
        )
    return Upload("mine.h5ad", packed.getvalue())


@pytest.mark.parametrize("store", [np.array, sparse.csr_array, sparse.csc_array])
def test_h5ad_and_anndata(store):
    numbers = store(CLEAN.to_numpy())
    held = SimpleNamespace(X=numbers, obs=pd.DataFrame({"group": GROUPS}), var=pd.DataFrame(index=GENES))
    for source in (h5ad(numbers, list("abc"), GENES), held):
        expression = read_expression(source)
        assert_same(expression.values)
        assert expression.annotations["group"].to_dict() == GROUPS
    with pytest.raises(InputError, match=r"mine\.h5ad is damaged"):
        read_expression(Upload("mine.h5ad", h5ad(numbers, list("abc"), GENES).content[:900]))


def test_single_cells_get_the_advice_to_sum_them():
    genes, cells = protein_coding()[:1200], [f"cell {number}" for number in range(60)]
    counts = np.random.default_rng(0).negative_binomial(0.05, 0.1, (60, 1200))
    for source in (h5ad(sparse.csr_array(counts), cells, genes), pd.DataFrame(counts, cells, genes)):
        with pytest.raises(InputError, match=r"single cells.*Sum"):
            read_expression(source)


def test_a_series_and_what_is_no_table():
    assert_same(read_expression(CLEAN.loc["a"]).values, CLEAN.loc[["a"]])
    assert_same(read_expression(pd.Series(VALUES[0], map(int, ENTREZ))).values, CLEAN[:1].set_axis(["sample"]))
    assert_same(read_expression(CLEAN.stack()).values)
    with pytest.raises(InputError, match="Cannot read a ndarray"):
        read_expression(CLEAN.to_numpy())
