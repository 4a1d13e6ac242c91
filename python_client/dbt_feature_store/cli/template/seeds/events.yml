seeds:
  - name: events
    description: Made-up events from the two weeks before this project was created. Replace them with your own.
    config:
      column_types: {event_id: bigint, user_id: bigint, ts: timestamp, event_type: text, price: double}
