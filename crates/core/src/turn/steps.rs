//! The two steps of a turn: choose entries, and put them into words.

use super::array::{Arrays, Served};
use super::constant;
use super::request::{Ask, Request};
use crate::error::Result;
use crate::index::Record;
use crate::present::catalogue::{self, Carried, Catalogue};
use crate::present::{Conversation, Presented, Presenter, Surface};
use crate::route::{self, Choice, Query, Reason};
use crate::state::host_turn::TextSize;
use crate::state::ledger::Standing;
use crate::store::{Snapshot, Store};

#[derive(Clone, Copy)]
pub(super) struct Steps<'a> {
    pub store: &'a Store,
    pub snapshot: &'a Snapshot,
    pub request: Request<'a>,
    pub query: Query<'a>,
    pub surface: &'a Surface<'a>,
}

/// The catalogue of `records`. Its commands name no conversation, so that every conversation gets the same bytes.
pub fn write_catalogue(store: &Store, records: &[&Record], carried: Carried) -> Presented {
    Catalogue { kind: store.kind, records, wording: &store.wording(None), settings: &store.settings, carried }.write()
}

impl<'a> Steps<'a> {
    pub fn choose(&self) -> Result<Choice> {
        let Steps { store: Store { kind, settings, .. }, snapshot, request, query, .. } = *self;
        let index = match &snapshot.contents {
            Ok(index) => index,
            Err((records, reason)) => {
                return Ok(route::choose_without_index(*kind, records.clone(), query.text, *reason));
            }
        };
        Ok(match request.ask {
            Ask::Catalogue => Choice::hit(*kind, route::pinned(index, settings)?, index.meta().totals),
            ask if ask.is_for_all() => Choice::everything(*kind, index.records()?, Some(Reason::Requested)),
            _ => route::choose(index, query, settings)?,
        })
    }

    pub fn present(&self, choice: &mut Choice, conversation: &mut Conversation) -> Result<Served> {
        let Steps { store, snapshot, request, .. } = *self;
        let arrays = |format| Arrays { store, snapshot, request, format };
        let (presented, catalogue) = match request.ask {
            Ask::Catalogue => self.catalogue(choice, conversation)?,
            Ask::Hint => {
                // A hint is not worth reading the records for, so the size of the agent's catalogue is a guess.
                let (form, bytes) = catalogue::expected(choice.totals, &store.settings.catalogue);
                (
                    self.presenter().hint(choice, conversation),
                    Some(Standing { form, size: TextSize::of_english(bytes) }),
                )
            }
            Ask::Shortlist | Ask::All => (self.presenter().entries(choice, conversation), None),
            Ask::Find | Ask::List => (self.presenter().found(choice, conversation), None),
            Ask::Tools { format, .. } => return arrays(format).serve(choice),
            Ask::ConstantTools { format, .. } | Ask::SearchCall(format) | Ask::WrongCall(format) => {
                return constant::serve(arrays(format), choice, conversation);
            }
        };
        Ok(Served { presented, catalogue, ..Served::default() })
    }

    pub fn presenter(&self) -> Presenter<'a> {
        Presenter {
            surface: self.surface,
            wording: self.store.wording(self.request.conversation),
            pinned: &self.store.settings.pin,
            incomplete: self.snapshot.health.incomplete,
            index: self.snapshot.contents.as_deref().ok(),
        }
    }

    fn catalogue(&self, pins: &Choice, conversation: &mut Conversation) -> Result<(Presented, Option<Standing>)> {
        // It describes the pinned entries, so a shortlist need not.
        pins.offers.iter().for_each(|offer| conversation.add(&offer.record));
        let records = self.snapshot.records()?;
        let listed: Vec<_> = records.iter().filter(|record| !record.manual).collect();
        let postscript = &self.presenter().gap(self.store.kind);
        let presented = write_catalogue(self.store, &listed, Carried { postscript, ..Carried::default() });
        let catalogue = presented.form.map(|form| Standing { form, size: presented.size.into() });
        Ok((presented, catalogue))
    }
}
