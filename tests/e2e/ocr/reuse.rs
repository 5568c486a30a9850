//! What is remembered from earlier screens never shows in an answer; and pictures that are not screens at all.

use image::RgbaImage;
use image::imageops::{crop_imm, invert, replace};
use rdp_ocr::{Cancel, Error, ModelSource, Rect};

use super::{load, picture, read, screen};

const SIZE: (u32, u32) = (720, 300);

struct Dice(std::vec::IntoIter<u8>);

impl Dice {
    fn new() -> Self {
        Self(rdp_tests::noise(1 << 20).into_iter())
    }

    fn below(&mut self, bound: u32) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|_| self.0.next().unwrap())) % bound
    }

    fn area(&mut self, (width, height): (u32, u32), largest: (u32, u32)) -> Rect {
        let x = self.below(width);
        let y = self.below(height);
        Rect::new(x, y, 1 + self.below(largest.0.min(width - x)), 1 + self.below(largest.1.min(height - y)))
    }
}

fn part(image: &RgbaImage, Rect { x, y, width, height }: Rect) -> RgbaImage {
    crop_imm(image, x, y, width, height).to_image()
}

#[test]
fn an_incremental_answer_equals_the_cold_one_over_random_changes() {
    let warm = load(&ModelSource::from_env()).unwrap();
    let cold = load(&ModelSource::from_env()).unwrap();
    let others = ["desktop", "classic", "dark", "cjk"].map(screen);
    let mut dice = Dice::new();
    let mut history = vec![part(&screen("erp"), Rect::new(0, 0, SIZE.0, SIZE.1))];
    let mut previous = Vec::new();
    let mut altered_answers = 0;
    for round in 0..60 {
        let mut image = history[history.len() - 1].clone();
        let at = dice.area(SIZE, (300, 120));
        let patch = match round % 6 {
            // A window opens, a pane scrolls, a row is selected, a caret shows, one pixel flips, and a window closes.
            0 => {
                part(&others[dice.below(4) as usize], Rect { x: 200 + dice.below(400), y: 100 + dice.below(300), ..at })
            }
            1 => part(
                &image,
                Rect { x: at.x.saturating_sub(dice.below(3)), y: at.y.saturating_sub(dice.below(40)), ..at },
            ),
            2 => {
                let mut selected = part(&image, Rect { height: at.height.min(20), ..at });
                invert(&mut selected);
                selected
            }
            3 => RgbaImage::from_pixel(1, 15, [0, 0, 0, 255].into()),
            4 => RgbaImage::from_pixel(1, 1, [dice.below(256) as u8; 4].into()),
            _ => part(&history[dice.below(history.len() as u32) as usize], at),
        };
        replace(&mut image, &patch, at.x.into(), at.y.into());

        let region = dice.area(SIZE, SIZE);
        let answers = |reader: &rdp_ocr::Reader| {
            (reader.read(&picture(&image), region, &Cancel::default()).unwrap(), read(reader, &image))
        };
        cold.forget();
        let expected = answers(&cold);
        assert!(answers(&warm) == expected, "round {round}, {at:?}, {region:?}");
        altered_answers += usize::from(std::mem::replace(&mut previous, expected.1) != previous);
        history.push(image);
    }
    assert!(altered_answers > 25 && previous.len() > 30, "{altered_answers} changes to {} lines", previous.len());
}

#[test]
fn the_same_pixels_read_the_same_wherever_they_stand() {
    let reader = load(&ModelSource::from_env()).unwrap();
    for name in ["erp", "classic", "russian"] {
        let window = screen(name);
        let lines_at = |x: u32, y: u32| {
            let mut image =
                RgbaImage::from_pixel(window.width() + 300, window.height() + 300, [90, 120, 160, 255].into());
            replace(&mut image, &window, x.into(), y.into());
            reader.forget();
            let described = |line: &rdp_ocr::Line| {
                let Rect { x: left, y: top, width, height } = line.area;
                (line.text(), left as i32 - x as i32, top as i32 - y as i32, width, height)
            };
            read(&reader, &image).iter().map(described).collect::<Vec<_>>()
        };
        let expected = lines_at(64, 64);
        assert!(expected.len() > 300);
        for (x, y) in [(65, 67), (171, 102), (230, 213)] {
            assert_eq!(lines_at(x, y), expected, "{name} at {x}, {y}");
        }
    }
}

#[test]
fn a_regions_edge_never_shortens_a_number() {
    let reader = load(&ModelSource::from_env()).unwrap();
    let image = screen("french");
    let whole = read(&reader, &image);
    let amounts = whole.iter().filter(|line| {
        line.text().matches(' ').count() == 1
            && line.text().ends_with(|c: char| c.is_ascii_digit())
            && line.text().contains(',')
    });
    for amount in amounts.clone() {
        let right_part = Rect { x: amount.area.x + amount.area.width / 3, ..amount.area };
        let right_part = Rect { width: amount.area.width * 2 / 3, ..right_part };
        let lines = reader.read(&picture(&image), right_part, &Cancel::default()).unwrap();
        assert_eq!(
            lines.iter().filter_map(|line| line.within(right_part)).collect::<Vec<_>>(),
            std::slice::from_ref(amount)
        );
    }
    assert!(amounts.count() > 10);
}

#[test]
fn a_line_is_followed_out_of_its_region_across_tiles() {
    let reader = load(&ModelSource::from_env()).unwrap();
    let phrase = part(&screen("desktop"), Rect::new(180, 848, 466, 17));
    let mut image = RgbaImage::from_pixel(1100, 60, phrase[(0, 0)]);
    [20, 486].into_iter().for_each(|x| replace(&mut image, &phrase, x, 20));
    let lines = reader.read(&picture(&image), Rect::new(20, 20, 40, 17), &Cancel::default()).unwrap();
    assert!(lines == read(&reader, &image) && lines[0].area.width > 900, "{:?}", lines[0].text());
}

#[test]
fn a_cell_with_something_unread_in_it_is_not_certainly_empty() {
    let reader = load(&ModelSource::from_env()).unwrap();
    let image = part(&screen("erp"), Rect::new(200, 245, 380, 80));
    let mut lines = read(&reader, &image);
    lines.retain(|line| line.text() != "2");
    let quantities =
        rdp_ocr::table(&picture(&image), lines).into_iter().map(|row| (row[3].text.clone(), row[3].confidence > 0.5));
    assert_eq!(
        quantities.collect::<Vec<_>>(),
        [("7", true), ("", false), ("1", true), ("17", true)].map(|(text, is)| (text.to_owned(), is))
    );
}

#[test]
fn a_caret_is_no_character() {
    let reader = load(&ModelSource::from_env()).unwrap();
    let image = part(&screen("erp"), Rect::new(1560, 560, 340, 120));
    let texts = |image: &RgbaImage| read(&reader, image).iter().map(rdp_ocr::Line::text).collect::<Vec<_>>();
    let amount = read(&reader, &image).into_iter().find(|line| line.text() == "73.26").unwrap();
    for x in [amount.area.x - 1, amount.glyphs[3].left, amount.area.x + amount.area.width + 1] {
        let mut with_caret = image.clone();
        replace(
            &mut with_caret,
            &RgbaImage::from_pixel(1, 16, [0, 0, 0, 255].into()),
            x.into(),
            i64::from(amount.area.y) - 4,
        );
        assert_eq!(texts(&with_caret), texts(&image), "at {x}");
    }
}

#[test]
fn scraps_and_noise_of_any_size_are_read_without_failing() {
    let reader = load(&ModelSource::from_env()).unwrap();
    let mut dice = Dice::new();
    let screens = ["erp", "cjk", "classic", "russian"].map(screen);
    let scraps = (0..400).map(|round| {
        part(&screens[round % 4], dice.area((1200, 700), [(3, 200), (200, 3), (12, 12), (90, 40)][round / 4 % 4]))
    });
    let noise = RgbaImage::from_raw(300, 200, rdp_tests::noise(300 * 200 * 4)).unwrap();
    let stripes =
        RgbaImage::from_fn(16_384, 12, |x, y| [if x % 3 == 0 && (2..10).contains(&y) { 0 } else { 255 }; 4].into());
    let mut count = 0;
    for image in scraps.chain([noise, stripes]) {
        for line in read(&reader, &image) {
            assert!(line.area.x + line.area.width <= image.width() && line.area.y + line.area.height <= image.height());
            assert!(
                line.words().iter().all(|word| (0.0..=1.0).contains(&word.confidence))
                    && line.text().trim() == line.text()
            );
            count += 1;
        }
    }
    assert!(count > 10);
}

#[test]
fn a_cancelled_reading_stops_and_spoils_nothing() {
    let reader = load(&ModelSource::from_env()).unwrap();
    let image = screen("german");
    let cancel = Cancel::default();
    let outcome = std::thread::scope(|scope| {
        let reading = scope.spawn(|| {
            std::iter::repeat_with(|| {
                (reader.forget(), reader.read(&picture(&image), picture(&image).area(), &cancel)).1
            })
            .find_map(Result::err)
        });
        std::thread::sleep(std::time::Duration::from_millis(200));
        cancel.cancel();
        reading.join().unwrap()
    });
    assert!(matches!(outcome, Some(Error::Cancelled)));
    let resumed = read(&reader, &image);
    reader.forget();
    assert!(resumed == read(&reader, &image));
}
