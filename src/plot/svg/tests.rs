use super::canvas::Position;
use super::*;
use crate::plot::{Corners, Regions};

const CORNERS: Corners = Corners { left: 0, right: 1 };

fn parse_circle_centres(svg: &Svg) -> Vec<(f64, f64)> {
    let document = roxmltree::Document::parse(&svg.0).unwrap();
    let circles = document.descendants().filter(|n| n.has_tag_name("circle"));
    let number = |node: roxmltree::Node, name| node.attribute(name).unwrap().parse().unwrap();
    circles
        .map(|c| (number(c, "cx"), number(c, "cy")))
        .collect()
}

#[test]
fn diagram_escapes_markup_in_names() {
    let mut diagram = Diagram::new(&["<script>", "a\"&\x1b", "c"], CORNERS);
    diagram.draw_dot(&[0.2, 0.3, 0.5], ColourRole::Subject, "</title><b>");
    let svg = diagram.into_svg();
    let document = roxmltree::Document::parse(&svg.0).unwrap();
    let texts: Vec<_> = document.descendants().filter_map(|n| n.text()).collect();
    assert!(texts.contains(&"<script>") && texts.contains(&"</title><b>"));
}

#[test]
fn certain_beliefs_map_to_equilateral_corners() {
    let mut diagram = Diagram::without_contours(&["a", "b", "c"], CORNERS);
    for certain in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
        diagram.draw_dot(&certain, ColourRole::Subject, "");
    }
    let [a, b, c] = parse_circle_centres(&diagram.into_svg())[..] else {
        panic!("three dots were drawn")
    };
    let side = |p: Position, q: Position| (p.0 - q.0).hypot(p.1 - q.1);
    assert!(a.0 < b.0 && c.1 < a.1);
    assert!((side(a, b) - side(a, c)).abs() < 0.1 && (side(a, b) - side(b, c)).abs() < 0.1);
}

#[test]
fn chart_keeps_extreme_values_inside_frame() {
    for value in [f64::INFINITY, 0.0, 1e308] {
        let mut chart = Chart::new(Axis::from_values("x", []), Axis::from_values("y", [value]));
        chart.draw_dot((0.5, value), ColourRole::Subject);
        let (x, y) = parse_circle_centres(&chart.into_svg())[0];
        assert!((0.0..400.0).contains(&x) && (0.0..400.0).contains(&y));
    }
}

#[test]
fn line_regions_end_at_treatment_threshold() {
    let policies = [(Some(0), [0.0, 30.0, 0.0]), (Some(1), [10.0, 0.0, 0.0])];
    let mut diagram = Diagram::new(&["well", "ill"], CORNERS);
    diagram.draw_regions(
        &Regions::from_policies(&policies),
        &["wait", "<treat>"],
        true,
    );
    let svg = diagram.into_svg();
    let document = roxmltree::Document::parse(&svg.0).unwrap();
    let polygon = document
        .descendants()
        .find(|node| node.has_tag_name("polygon"));
    // The threshold 10 / (10 + 30) is a quarter of the way from x = 14 to x = 286.
    let points = polygon.unwrap().attribute("points").unwrap();
    assert!(points.starts_with("14.0,260.0 82.0,260.0"), "{points}");
    assert!(
        document
            .descendants()
            .any(|node| node.text() == Some("<treat>"))
    );
}
