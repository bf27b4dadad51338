nnpa_layer(nnpa_driver PUBLIC nnpa_isa PRIVATE hwy::hwy TBB::tbb)
