//! A table that is answered in many chunks gets the answers that it would get in one.

use crate::folder::Folder;
use crate::shops::{QUICK, Sheet, shops};

const ROWS: usize = 300;
/// So many draws leave room for only about a hundred questions in a chunk.
const DRAWS: &str = "--draws 1000";

fn lines_about(answers: &str, start: &str) -> Vec<String> {
    answers.lines().filter(|line| line.starts_with(start)).map(str::to_owned).collect()
}

fn queries(id: &str, units: &[usize], name: impl Fn(usize) -> String) -> Sheet {
    Sheet(vec![Vec::new(); units.len() + 1])
        .with(id, |row| name(units[row]))
        .with("price", |row| 10 + units[row] % 40)
}

#[test]
fn a_unit_is_answered_alike_in_any_chunk_and_notes_add_up() {
    let folder = Folder::with_model();
    let sheet = shops(ROWS).with_cells("town", &[1, 150, 299], "Oslo");
    folder.write("all.csv", sheet.csv());
    folder.write("last.csv", Sheet(vec![sheet.0[0].clone(), sheet.0[ROWS].clone()]).csv());
    let ask = |table: &str| folder.run(&format!("whatif shops.model {table} --set price=30 {DRAWS}"));
    let all = ask("all.csv").says(&["3 rows had a category of 'town'"]).out;
    assert_eq!(all.lines().count(), 1 + ROWS * 1000);
    assert_eq!(lines_about(&all, "s299,"), lines_about(&ask("last.csv").out, "s299,"));
}

#[test]
fn queries_are_answered_in_the_order_asked() {
    let folder = Folder::with_model();
    folder.run(&format!(
        "fit shops.csv --outcome sales --action price --ignore shop {QUICK} --out numbered.model"
    ));
    folder.write("all.csv", shops(3000).csv());
    // A thousand levels leave room for about a thousand questions in a chunk. The middle one is skipped.
    let levels: Vec<String> = (1..1000).map(|level| (f64::from(level) / 1000.0).to_string()).collect();
    let mut in_order = vec![0, 0, 7, 3, 999, 2998, 2999, 2999];
    for (model, id, prefix, first) in [("shops.model", "shop", "s", 0), ("numbered.model", "row", "", 1)] {
        let ask = |units: &[usize], levels: &str| {
            let name = |unit: usize| format!("{prefix}{}", unit + first);
            folder.write("q.csv", queries(id, units, name).csv());
            let run = folder.run(&format!("whatif {model} all.csv --queries q.csv --quantiles {levels}"));
            assert_eq!(run.texts(id), units.iter().map(|&unit| name(unit)).collect::<Vec<_>>());
            run.numbers("median")
        };
        assert_eq!(ask(&in_order, &levels.join(",")), ask(&in_order, "0.5"));
        in_order.reverse();
        assert_eq!(ask(&in_order, &levels.join(",")), ask(&in_order, "0.5"));
        in_order.reverse();
    }
}

#[test]
fn a_query_about_an_id_that_two_distant_units_have_is_refused() {
    let folder = Folder::with_model();
    folder.write("all.csv", shops(ROWS).with_cells("shop", &[ROWS], "s0").csv());
    folder.write("q.csv", "shop,price\ns0,30\n");
    folder
        .refuses(&format!("whatif shops.model all.csv --queries q.csv {DRAWS}"), &["several units", "'s0'"]);
}

#[test]
fn a_fault_in_the_last_row_is_told_before_any_answer() {
    let folder = Folder::with_model();
    folder.write("all.csv", shops(ROWS).with_cells("size", &[ROWS], "big").csv());
    folder.refuses(&format!("predict shops.model all.csv {DRAWS}"), &["row 300", "'big'"]);
}
