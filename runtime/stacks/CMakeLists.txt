nnpa_layer(nnpa_stacks RECURSE PUBLIC nnpa_plan)
