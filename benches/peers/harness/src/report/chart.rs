//! An SVG bar chart of slotworld against the fastest peer of each headline, on a logarithmic axis.

use super::figures::grouped;
use super::headlines::Headline;
use super::results::Report;

const WIDTH: usize = 860;
const TOP: usize = 64;
const LINE: usize = 20;
/// Where a ratio of 1 lies, and the pixels for each doubling.
const PARITY: f64 = 440.0;
const DOUBLING: f64 = 54.0;
/// Bars stop at these powers of two. Their labels give the true ratio.
const DOUBLINGS: (i32, i32) = (-3, 5);

impl Report {
    pub fn chart(&self) -> String {
        let bars: Vec<_> = self.headlines().collect();
        let bottom = TOP + bars.len() * LINE;
        let height = bottom + 12;
        let mut parts = vec![
            format!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="12">"#
            ),
            format!(r#"<rect width="{WIDTH}" height="{height}" fill="white"/>"#),
            r#"<text x="12" y="24" font-size="15">The best peer's time or memory divided by slotworld's. Right of 1×, slotworld is ahead.</text>"#.into(),
        ];
        parts.extend((DOUBLINGS.0..=DOUBLINGS.1).map(|power| grid_line(power, bottom)));
        parts.extend(bars.iter().zip(0..).map(|(headline, i)| bar(headline, TOP + i * LINE)));
        parts.join("\n") + "\n</svg>\n"
    }
}

fn x_of(ratio: f64) -> f64 {
    PARITY + DOUBLING * ratio.log2().clamp(DOUBLINGS.0.into(), DOUBLINGS.1.into())
}

fn grid_line(power: i32, bottom: usize) -> String {
    let x = x_of(2_f64.powi(power));
    let label = format!("{}{}×", if power < 0 { "1/" } else { "" }, 1 << power.abs());
    let colour = if power == 0 { "#333" } else { "#ddd" };
    let (line_top, baseline) = (TOP - 6, TOP - 12);
    format!(
        r#"<path d="M{x} {line_top}V{bottom}" stroke="{colour}"/><text x="{x}" y="{baseline}" text-anchor="middle">{label}</text>"#
    )
}

fn bar(headline: &Headline<'_>, y: usize) -> String {
    let (peer, ratio) = (headline.peer.contender.name, headline.ratio());
    let end = x_of(ratio);
    let (left, width) = (end.min(PARITY), (end - PARITY).abs());
    let colour = if ratio >= 1.0 { "#2a7ab0" } else { "#d9822b" };
    let (name, size) = (headline.title, grouped(headline.row.size));
    let (baseline, note) = (y + 10, end.max(PARITY) + 6.0);
    [
        format!(r#"<text x="12" y="{baseline}">{name} ({size})</text>"#),
        format!(r#"<rect x="{left:.1}" y="{y}" width="{width:.1}" height="12" fill="{colour}"/>"#),
        format!(r#"<text x="{note:.1}" y="{baseline}">{ratio:.2}× {peer}</text>"#),
    ]
    .concat()
}
