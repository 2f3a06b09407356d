version: 1
change: Any change to how the fixtures' tools are routed
invariants:
  - recall not below the baseline
  - no entry lost
measure: [shortlist_recall, recall_at_5, false_alarms, load, failures]
adopt_when:
  - shortlist_recall >= baseline - 2%
  - load <= baseline + 2%
roll_back_when:
  - recall < 85%
  - false_alarms > baseline + 5%
