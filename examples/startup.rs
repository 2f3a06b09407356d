//! An agent that has the catalogue and gets hints, in place of every description in its prompt.
//!
//! ```sh
//! cargo run --example startup -- fixtures/skills "resize these photos for the blog"
//! ```

use skillroute::{Kind, Outcome, Request, Router, Source};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let skills = arguments.next().ok_or("usage: startup SKILLS REQUEST...")?;
    // A real agent keeps this folder, for its index and ledger; see `skillroute::default_index_folder`.
    let folder = tempfile::tempdir()?;
    let router = Router::new(&folder, Kind::Skill, [Source::new(skills)]);
    router.build()?.notes.iter().for_each(|note| eprintln!("{note}"));

    let conversation = "chat-1";
    let catalogue = router.startup(Some(conversation))?;
    println!("system prompt: {} tokens in place of {}", catalogue.cost.served_tokens, catalogue.cost.full_tokens);

    for request in arguments {
        let answer = router.route(Request::new(&request).hint().conversation(conversation))?;
        // `answer.text` goes to the model beside the request. It is empty unless the router is sure.
        println!("{request:?}: {}, {} tokens", answer.outcome, answer.cost.served_tokens);
        if let (Outcome::Hit, Some(best)) = (answer.outcome, answer.candidates.first()) {
            // Here the model would choose. Loading through the router tells the ledger what was needed.
            let skill = router.load(&best.id, Some(conversation))?;
            println!("  loaded {}, {} tokens", skill.id, skill.tokens);
        }
    }
    Ok(())
}
