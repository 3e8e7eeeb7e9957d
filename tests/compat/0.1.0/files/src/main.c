decoy
