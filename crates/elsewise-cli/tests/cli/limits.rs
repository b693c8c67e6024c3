//! Past each stated limit there is a refusal that names it. What refusing costs is in benchmarks/scale.py.

use crate::dialects::gzip;
use crate::folder::Folder;
use crate::shops::{ROLES, shops};

#[test]
fn tables_past_a_limit() {
    let folder = Folder::new();
    for (table, limit) in [
        ("a,".repeat(20_001).into_bytes(), "20000 columns"),
        (shops(20).with_cells("town", &[3], &"x".repeat(2 << 20)).csv().into(), "1 MiB"),
        (gzip(&"0,0\n".repeat(1 << 18)).repeat(140), "128 MiB"),
        (shops(3000).with("price", |row| format!("offer {row}")).csv().into(), "3000 categories"),
    ] {
        folder.write("t.csv", table);
        folder.refuses(&format!("fit t.csv {ROLES} --out m"), &["t.csv", limit]);
    }
}

#[test]
fn questions_and_models_past_a_limit() {
    let folder = Folder::with_model();
    let ask = "whatif shops.model shops.csv --set";
    folder.refuses(&format!("{ask} price=0:1e12:1"), &["10000"]);
    folder.refuses(&format!("{ask} price=0:9000:1,0:9000:1"), &["limit of 10000"]);
    folder.refuses(&format!("{ask} price=5 --draws {}", u64::MAX), &["at most"]);
    folder.refuses(&format!("{ask} price=5 --particles 1000000000"), &["particles", "between"]);
    folder.refuses(&format!("fit shops.csv {ROLES} --width 1000000000 --out m"), &["width", "between"]);
    folder.write("m", [&(1u64 << 30).to_le_bytes()[..], b"{}"].concat());
    folder.refuses("inspect m", &["limit of 64 MB"]);
}
