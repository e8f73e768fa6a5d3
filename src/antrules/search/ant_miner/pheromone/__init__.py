"""What a colony remembers: trails, archives and mixtures, and the updates that change them."""
