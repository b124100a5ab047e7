//! The words that every filter finds.

use contract::matching::Matcher;

#[test]
fn a_word_matches_in_any_spelling_and_inside_a_compound() {
    for (typed, text) in [
        ("cafe", "Le Café"),
        ("CAFÉ", "cafe_id"),
        ("émile", "ÉMILE Zola"),
        ("emile", "E\u{301}mile"),
        ("emails", "customer_email"),
        ("emails", "workemail"),
        ("email", "Their emails"),
        ("ids", "order_id"),
        ("cities", "city"),
        ("city", "All cities"),
        ("shipping", "shippedAt"),
        ("Umsatz", "nettoumsatz"),
        ("Umsätze", "nettoumsatz"),
        ("Adressen", "lieferadresse"),
        ("Kunden", "kunde_nr"),
        ("Rechnungen", "rechnungsdatum"),
        ("Zahlungen", "ratenzahlungsdatum"),
        ("Verträge", "vertragsnummer"),
        ("Preise", "preisliste"),
        ("Gebühren", "gebuehr"),
        ("gebuehr", "GEBÜHR"),
        ("gebuhr", "Gebühr"),
        ("strasse", "Straße"),
        ("lodz", "ŁÓDŹ"),
        ("oeuvre", "Œuvre"),
        ("soren", "Søren"),
        ("dakovo", "Đakovo"),
        ("kirmizi", "kırmızı"),
        ("netrevenue", "net_revenue"),
        ("net_revenue", "Net revenue"),
        ("revenue net", "netRevenue"),
        ("ers.tot", "orders.total"),
        ("订单", "客户的订单金额"),
        ("%", "100%"),
        (" ", "anything"),
    ] {
        assert!(Matcher::new(typed).matches([text]), "{typed} in {text}");
    }
    for (typed, text) in [
        ("ids", "paid"),
        ("news", "renewal"),
        ("note", "not empty"),
        ("state", "stat"),
        ("police", "policyholder"),
        ("order", "record"),
        ("net revenue", "gross revenue"),
        ("订单", "单价和订阅"),
        ("%", "100"),
        ("\0", "anything"),
    ] {
        assert!(!Matcher::new(typed).matches([text]), "{typed} in {text}");
    }
    assert!(Matcher::new("net revenue").matches(["net", "revenue"]));
    assert!(!Matcher::new("netrevenue").matches(["net", "revenue"]));
}
