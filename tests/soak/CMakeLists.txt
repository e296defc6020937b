# No time at all still means one fault of each kind.
framewire_fault_test(Soak.counts_agree_after_every_kind_of_fault soak.py 0 1)
