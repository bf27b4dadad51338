nnpa_test(smoothing_reference_models_test nnpa_studies nnpa_passes)
nnpa_needs_shared(smoothing_reference_models_test models/exported
                  "the maintainers' exported encoders and perceptrons, which are not distributed")
