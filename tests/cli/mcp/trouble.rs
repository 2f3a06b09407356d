//! One server's trouble stays its own.

use serde_json::json;

use super::client::{Farm, says, with};
use crate::sandbox::eventually;

#[test]
fn a_crash_is_reported_once_and_the_next_call_starts_afresh() {
    let farm = Farm::new();
    let mut client = farm.serve_barn();
    says(&client.call_fails("barn/crash", json!({})), &["`barn`", "status 3", "the barn is on fire [secret]"], &[]);
    assert_eq!(farm.events("barn", "start").len(), 1);
    client.call("barn/open_gate", json!({}));
    assert_eq!(farm.events("barn", "call"), ["call crash", "call open_gate"]);
    says(&client.search("gate"), &["barn/open_gate"], &["failed"]);
}

#[test]
fn servers_that_cannot_start_are_named_and_retried_within_bounds() {
    let farm = Farm::new();
    let dying = format!("open({:?}, 'a').write('start\\n'); raise SystemExit('no oats')", farm.path("dying.log"));
    let mut client = farm.serve(json!({
        "barn": farm.mock("barn", &[]),
        "absent": {"command": "no-such-program-here"},
        "dying": {"command": *crate::sandbox::PYTHON, "args": ["-c", dying]},
        "endless": farm.mock("endless", &["--page-size", "1", "--endless-pages"]),
        "off": with(farm.mock("off", &[]), json!({"disabled": true})),
        "unset": {"command": "x", "env": {"KEY": "${NOT_SET}"}},
    }));
    let causes =
        ["`absent` failed: cannot run `no-such-program-here`", "no oats", "within 1000 pages", "NOT_SET is not set"];
    says(&client.search("count sheep"), &[&causes[..], &["barn/count_sheep"]].concat(), &["`off`"]);
    for _ in 0..30 {
        says(&client.call_fails("dying/anything", json!({})), &["`dying`", "status 1", "no oats"], &[]);
    }
    assert!((2..=5).contains(&farm.events("dying", "start").len()));
    assert!(farm.events("off", "start").is_empty());
    client.call("barn/open_gate", json!({}));
}

#[test]
fn a_slow_server_holds_up_nothing_and_its_tools_appear_later() {
    let farm = Farm::new();
    farm.settings("[gateway]\nwait_seconds = 0.2");
    let gate = farm.path("ready");
    let mut client = farm.serve(json!({
        "barn": farm.mock("barn", &[]),
        "slow": farm.mock("slow", &["--wait-for", gate.to_str().unwrap()]),
    }));
    assert_eq!(client.tools().len(), 4);
    client.call("barn/open_gate", json!({}));
    says(&client.search("count sheep"), &["barn/count_sheep", "`slow` is still starting"], &["slow/"]);
    farm.write("ready", "");
    eventually("the slow server's tools appear", || client.search("count sheep").contains("slow/count_sheep"));
}

#[test]
fn a_server_that_never_answers_times_out() {
    let farm = Farm::new();
    let mute = with(farm.mock("mute", &["--wait-for", "never"]), json!({"startup_timeout_sec": 0.3}));
    says(&farm.serve(json!({"mute": mute})).call_fails("mute/open_gate", json!({})), &["`mute`", "timed out"], &[]);
}

#[test]
fn a_time_out_cancels_the_call_and_restarts_only_a_server_that_is_hung() {
    let farm = Farm::new();
    let mut client = farm.serve(json!({"barn": with(farm.mock("barn", &[]), json!({"timeout": 1500}))}));
    client.call("barn/plough", json!({"furrows": 20, "pause": 0.1}));
    says(&client.call_fails("barn/stall", json!({})), &["`barn`", "timed out"], &["afresh"]);
    assert_eq!(farm.events("barn", "cancelled").len(), 1);
    says(&client.call_fails("barn/freeze", json!({})), &["`barn`", "timed out", "afresh"], &[]);
    client.call("barn/open_gate", json!({}));
    assert_eq!(farm.events("barn", "start").len(), 2);
    assert_eq!(farm.events("barn", "call"), ["call plough", "call stall", "call freeze", "call open_gate"]);
}

#[test]
fn a_flood_of_any_sort_ends_only_that_server() {
    let farm = Farm::new();
    let mut client = farm.serve(json!({"barn": farm.mock("barn", &[]), "mill": farm.mock("mill", &[])}));
    for flood in [json!({}), json!({"junk": "baa\n"}), json!({"junk": "one endless line "})] {
        says(&client.call_fails("mill/flood", flood), &["`mill`", "flooded"], &[]);
        client.call("barn/open_gate", json!({}));
    }
    assert_eq!(farm.events("barn", "start").len(), 1);
}

#[test]
fn a_file_that_names_the_gateway_itself_does_not_multiply() {
    let farm = Farm::new();
    let args = ["serve", "--index", "index", "--servers", "servers.json"];
    let mut client = farm.serve(json!({"skillroute": {"command": crate::sandbox::BINARY, "args": args}}));
    says(&client.search("anything"), &["names the gateway itself"], &[]);
}

#[test]
fn a_server_has_time_to_save_whether_the_gateway_ends_or_is_killed() {
    for is_killed in [false, true] {
        let farm = Farm::new();
        let mut client =
            farm.serve(json!({"barn": farm.mock("barn", &["--saves", if is_killed { "quietly" } else { "aloud" }])}));
        client.call("barn/open_gate", json!({}));
        if is_killed {
            client.process.kill().unwrap();
        }
        drop(client);
        eventually("it has saved", || !farm.events("barn", "saved").is_empty());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_child_outlives_the_gateway_however_it_ends() {
    use rustix::process::{Pid, Signal, kill_process};

    let is_alive = |start: &String| {
        let status = std::fs::read_to_string(format!("/proc/{}/status", &start["start ".len()..]));
        status.is_ok_and(|status| !status.contains("State:\tZ"))
    };
    for signal in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let farm = Farm::new();
        let mut client = farm.serve(json!({"barn": farm.mock("barn", &["--stubborn"])}));
        client.call("barn/open_gate", json!({}));
        let family = farm.events("barn", "start");
        assert!(family.len() == 2 && family.iter().all(is_alive));
        if let Some(signal) = signal {
            // The input stays open, so that only the signal can be what ends it.
            let _input = client.process.stdin.take();
            kill_process(Pid::from_child(&client.process), signal).unwrap();
            client.process.wait().unwrap();
        }
        drop(client);
        eventually("the server and its own child end", || !family.iter().any(is_alive));
    }
}
