#' discrepant: whether groups differ, how, and in which of many features
#'
#' * Do they differ? [energy_test()], [mmd_test()], [mac_test()].
#' * In what way? [compare_groups()].
#' * In which features? [screen_marginal()], [screen_pairwise()], [screen_sets()].
#' * How many samples does it take? [sample_size()], [sample_size_from_pilot()],
#'   [screen_sample_size()].
#' * Coming from the energy package? [eqdist.etest()].
#'
#' @section Options:
#' * `discrepant.workers`: the number of threads, by default one for each core. It never changes a
#'   result. Set it to 1 inside [parallel::mclapply()].
#' * `discrepant.progress`: whether long jobs show a bar, by default `interactive()`.
#'
#' @section Conditions:
#' Errors have the class `discrepant_error`, and those about data or arguments also
#' `discrepant_input_error`. Warnings have the class `discrepant_warning`.
#'
#' @section Python:
#' The package carries its Python code, which reticulate starts at the first call. To choose the
#' Python, set the environment variable `RETICULATE_PYTHON` before that call.
#' @keywords internal
"_PACKAGE"
