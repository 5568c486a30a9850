//! Fetching the OCR models, from a hub on loopback that serves the files in `RDP_MODELS_DIR`.

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::Path;
use std::sync::{Arc, Mutex};

use rdp_ocr::{Cancel, Error, ModelSource, Models, Pack};

use super::{load, pp_ocr, real_models};

const DETECTOR: &str = "PP-OCRv6_det_small.onnx";

#[derive(Clone, Copy)]
enum Answer {
    Whole,
    Altered,
    /// So many bytes, and then the connection is closed.
    CutAfter(usize),
    /// So many bytes, and then nothing more.
    StalledAfter(usize),
    WithoutRanges,
}

/// The byte from which each request has asked.
type Requests = Arc<Mutex<Vec<usize>>>;

/// A source whose hub gives these answers in turn, and the last of them from then on.
fn hub(cache: &Path, answers: &'static [Answer]) -> (ModelSource, Requests) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let requests = Requests::default();
    let mut source = pp_ocr();
    source.directory = None;
    source.cache = Some(cache.to_owned());
    source.offline = false;
    source.hub = format!("http://{}/onnx/", listener.local_addr().unwrap());
    let noted = requests.clone();
    std::thread::spawn(move || {
        let mut stalled = Vec::new();
        for (number, mut client) in listener.incoming().map(Result::unwrap).enumerate() {
            let lines = BufReader::new(&client).lines().map(Result::unwrap);
            let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>();
            let path = head[0].split(' ').nth(1).unwrap().strip_prefix("/onnx/PP-OCRv6/").unwrap();
            let range = head.iter().find_map(|line| line.strip_prefix("range: bytes=")?.strip_suffix('-'));
            let start = range.map_or(0, |start| start.parse().unwrap());
            noted.lock().unwrap().push(start);
            let answer = answers[number.min(answers.len() - 1)];
            let _ = client.write_all(&response(std::fs::read(real_models().join(&path[4..])).unwrap(), start, answer));
            if matches!(answer, Answer::StalledAfter(_)) {
                stalled.push(client);
            }
        }
    });
    (source, requests)
}

fn response(mut file: Vec<u8>, start: usize, answer: Answer) -> Vec<u8> {
    let (status, mut body) = match start {
        _ if start == 0 || matches!(answer, Answer::WithoutRanges) => (200, file),
        _ if start < file.len() => (206, file.split_off(start)),
        _ => (416, Vec::new()),
    };
    let head = format!("HTTP/1.1 {status} Hub\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    match answer {
        Answer::Altered => body[1000] ^= 1,
        Answer::CutAfter(length) | Answer::StalledAfter(length) => body.truncate(length),
        Answer::Whole | Answer::WithoutRanges => {}
    }
    [head.as_bytes(), &body].concat()
}

fn fetch_detector(source: &ModelSource) -> Result<(), Error> {
    Models::new(source.clone()).finder(&|_| {}, &Cancel::default()).map(drop)
}

fn files_in(cache: &Path) -> Vec<String> {
    let names = std::fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name != ".lock").collect()
}

#[test]
fn models_are_fetched_once_with_progress_and_then_work_offline() {
    let cache = tempfile::tempdir().unwrap();
    let (mut source, requests) = hub(cache.path(), &[Answer::Whole]);
    source.offline = true;
    assert!(matches!(load(&source), Err(Error::MissingModel { .. })));

    source.offline = false;
    let reports = Mutex::new(Vec::new());
    let note = |progress| reports.lock().unwrap().push(progress);
    Models::new(source.clone()).reader(Pack::Standard, &note, &Cancel::default()).unwrap();
    let reports = reports.into_inner().unwrap();
    assert!(reports.len() > 10 && reports.iter().filter(|report| Some(report.received) == report.total).count() == 2);
    load(&source).unwrap();
    assert_eq!(requests.lock().unwrap().len(), 2);

    std::fs::write(cache.path().join(DETECTOR), "damaged").unwrap();
    load(&source).unwrap();
    source.offline = true;
    assert!(load(&source).unwrap().can_read('ß'));
    assert_eq!(requests.lock().unwrap().len(), 3);
}

#[test]
fn an_altered_or_cut_download_is_refused_and_never_kept_as_the_model() {
    let cache = tempfile::tempdir().unwrap();
    assert!(matches!(load(&hub(cache.path(), &[Answer::Altered]).0), Err(Error::WrongModel { .. })));
    assert_eq!(files_in(cache.path()), [""; 0]);
    let (source, requests) = hub(cache.path(), &[Answer::CutAfter(1000), Answer::CutAfter(0)]);
    assert!(matches!(load(&source), Err(Error::Download { .. })));
    assert_eq!(*requests.lock().unwrap(), [0, 1000, 1000]);
    assert_eq!(files_in(cache.path()), [format!("{DETECTOR}.part")]);
}

#[test]
fn a_cut_download_goes_on_where_it_ended_or_starts_again() {
    let cache = tempfile::tempdir().unwrap();
    let (source, requests) = hub(cache.path(), &[Answer::CutAfter(1000), Answer::CutAfter(500), Answer::Whole]);
    fetch_detector(&source).unwrap();
    assert_eq!(*requests.lock().unwrap(), [0, 1000, 1500]);
    assert_eq!(files_in(cache.path()), [DETECTOR]);

    let cache = tempfile::tempdir().unwrap();
    let (source, requests) = hub(cache.path(), &[Answer::CutAfter(1000), Answer::WithoutRanges]);
    fetch_detector(&source).unwrap();
    assert_eq!(*requests.lock().unwrap(), [0, 1000]);
}

#[test]
fn a_stalled_download_is_tried_again() {
    let cache = tempfile::tempdir().unwrap();
    let (source, requests) = hub(cache.path(), &[Answer::StalledAfter(1000), Answer::Whole]);
    fetch_detector(&source).unwrap();
    assert_eq!(*requests.lock().unwrap(), [0, 1000]);
}

#[test]
fn the_next_call_goes_on_from_a_cancelled_download() {
    let cache = tempfile::tempdir().unwrap();
    let (source, requests) = hub(cache.path(), &[Answer::Whole]);
    let cancel = Cancel::default();
    let cancelled = Models::new(source.clone()).finder(&|_| cancel.cancel(), &cancel);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    fetch_detector(&source).unwrap();
    assert!(matches!(requests.lock().unwrap()[..], [0, start] if start > 0));
}

#[test]
fn a_part_file_that_is_whole_is_used_and_a_wrong_one_is_replaced() {
    let whole = std::fs::read(real_models().join(DETECTOR)).unwrap();
    for (part, expected) in [(&whole[..], &[whole.len()][..]), (b"wrong", &[5, 0])] {
        let cache = tempfile::tempdir().unwrap();
        std::fs::write(cache.path().join(format!("{DETECTOR}.part")), part).unwrap();
        let (source, requests) = hub(cache.path(), &[Answer::Whole]);
        fetch_detector(&source).unwrap();
        assert_eq!(*requests.lock().unwrap(), expected);
        assert_eq!(files_in(cache.path()), [DETECTOR]);
    }
}

#[test]
fn a_given_folder_is_never_fetched_into() {
    let folder = tempfile::tempdir().unwrap();
    let (mut source, requests) = hub(folder.path(), &[Answer::Whole]);
    source.directory = Some(folder.path().to_owned());
    assert!(load(&source).err().unwrap().to_string().contains("PP-OCRv6_det_small.onnx is missing"));
    assert_eq!(requests.lock().unwrap().len(), 0);
}
