//! What the tests of every page assert.

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The text of a page, with a space for each tag.
pub fn visible(html: &str) -> String {
    let body = html.split_once("<body>").unwrap().1;
    let text: Vec<&str> =
        body.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)).collect();
    one_line(&text.join(" "))
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&quot;", "\"")
        .replace("&amp;", "&")
}

#[track_caller]
pub fn assert_shows(html: &str, words: &str) {
    let text = visible(html);
    assert!(text.contains(words), "{words:?} is not in: {text}");
}

#[track_caller]
pub fn assert_has_only_numbers(text: &str) {
    let broken =
        text.split(|letter: char| !letter.is_alphabetic()).find(|word| ["NaN", "inf"].contains(word));
    assert_eq!(broken, None, "{text}");
}

/// Nothing runs, nothing is fetched, and every position is a number.
#[track_caller]
pub fn assert_is_sound(html: &str) {
    for forbidden in ["<script", "<img", "://", "url(", "@import", "width=\"-", "height=\"-"] {
        assert!(!html.contains(forbidden), "the page has {forbidden}");
    }
    let outside_links = html.split("base64,").map(|part| part.split_once('"').map_or(part, |(_, rest)| rest));
    outside_links.for_each(assert_has_only_numbers);
    let charts = crate::chart::ChartFile::of_a_page(html);
    assert_eq!(charts.len(), html.matches("class=\"chart\"").count());
    charts.iter().for_each(|chart| assert_has_only_numbers(&chart.svg));
}
