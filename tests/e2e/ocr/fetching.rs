//! Fetching the OCR models, from a hub on loopback that serves the files in `RDP_MODELS_DIR`.

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rdp_ocr::{Cancel, Error, ModelSource, Models, Pack};

use super::{load, real_models};

/// A source whose hub alters each file as told, and the count of its requests.
fn hub(cache: &Path, alter: fn(&mut Vec<u8>)) -> (ModelSource, Arc<AtomicUsize>) {
    let (listener, requests) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<AtomicUsize>::default());
    let mut source = ModelSource::from_env();
    (source.directory, source.cache, source.offline) = (None, Some(cache.to_owned()), false);
    source.hub = format!("http://{}/onnx/", listener.local_addr().unwrap());
    let counted = requests.clone();
    std::thread::spawn(move || {
        for mut client in listener.incoming().map(Result::unwrap) {
            let head = BufReader::new(&client)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect::<Vec<_>>();
            counted.fetch_add(1, Ordering::SeqCst);
            let path = head[0].split(' ').nth(1).unwrap().strip_prefix("/onnx/PP-OCRv6/").unwrap();
            let mut body = std::fs::read(real_models().join(&path[4..])).unwrap();
            let header = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            alter(&mut body);
            let _ = client.write_all(&[header.as_bytes(), &body].concat());
        }
    });
    (source, requests)
}

#[test]
fn models_are_fetched_once_with_progress_and_then_work_offline() {
    let cache = tempfile::tempdir().unwrap();
    let (mut source, requests) = hub(cache.path(), |_| {});
    source.offline = true;
    assert!(matches!(load(&source), Err(Error::MissingModel { .. })));

    source.offline = false;
    let reports = Mutex::new(Vec::new());
    let note = |progress| reports.lock().unwrap().push(progress);
    Models::new(source.clone()).reader(Pack::Standard, &note, &Cancel::default()).unwrap();
    let reports = reports.into_inner().unwrap();
    assert!(reports.len() > 10 && reports.iter().filter(|report| Some(report.received) == report.total).count() == 2);
    load(&source).unwrap();
    assert_eq!(requests.load(Ordering::SeqCst), 2);

    std::fs::write(cache.path().join("PP-OCRv6_det_small.onnx"), "damaged").unwrap();
    load(&source).unwrap();
    source.offline = true;
    assert!(load(&source).unwrap().can_read('ß'));
    assert_eq!(requests.load(Ordering::SeqCst), 3);
}

#[test]
fn an_altered_or_cut_download_is_refused_and_not_kept() {
    let cache = tempfile::tempdir().unwrap();
    assert!(matches!(load(&hub(cache.path(), |body| body[1000] ^= 1).0), Err(Error::WrongModel { .. })));
    assert!(matches!(load(&hub(cache.path(), |body| body.truncate(1000)).0), Err(Error::Download { .. })));
    let kept = std::fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().file_name()).collect::<Vec<_>>();
    assert_eq!(kept, [".lock"]);
}

#[test]
fn a_given_folder_is_never_fetched_into() {
    let folder = tempfile::tempdir().unwrap();
    let (mut source, requests) = hub(folder.path(), |_| {});
    source.directory = Some(folder.path().to_owned());
    assert!(load(&source).err().unwrap().to_string().contains("PP-OCRv6_det_small.onnx is missing"));
    assert_eq!(requests.load(Ordering::SeqCst), 0);
}
