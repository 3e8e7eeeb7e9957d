policies:
  - {source: warned.dsh, outputs: [{target: seatbelt, path: out/warned.sb}]}
