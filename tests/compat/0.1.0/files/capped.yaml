policies:
  - {source: wider.dsh, ceiling: plain.dsh, outputs: [{target: seatbelt, path: out/capped.sb}]}
