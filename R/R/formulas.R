# The formula methods. They read the formula themselves: terms() builds a table of variables by
# terms, which overflows at tens of thousands of features, and model.frame() drops rows with gaps.

formula_method <- function(name) {
  function(formula, data = NULL, ..., subset = NULL) {
    data <- if (is.null(data)) data.frame() else formula_data(data)
    keywords <- with_names(with_bare_columns(data, ...), get(paste0(name, ".default")))
    study <- formula_study(formula, data, keywords[names(keywords) %in% design_arguments])
    rows <- eval(substitute(subset), data, environment(formula))
    if (!is.null(rows)) {
      study <- lapply(study, take_rows, chosen_rows(rows, study$x))
    }
    attr(study$x, "notes") <- attr(data, "notes")
    arguments <- c(study, keywords[!names(keywords) %in% design_arguments])
    # Names stand for the values, so that neither a traceback nor deparse() meets the data.
    symbols <- sapply(names(arguments), as.name, simplify = FALSE)
    value <- do.call(name, symbols, envir = list2env(arguments, parent = topenv()))
    with_data_name(value, deparse(formula, width.cutoff = 500, nlines = 1))
  }
}

formula_data <- function(data) {
  if (!is.list(data) && !is.matrix(data)) {
    refuse("`data` must be a data frame. Give other tables as `x`, with `groups`.")
  }
  as.data.frame(data)
}

# The values in the dots, where `strata = site` stands for `strata = "site"`, as in lm().
with_bare_columns <- function(.data, ...) {
  code <- as.list(substitute(list(...)))[-1]
  values <- code
  for (i in seq_along(code)) {
    is_column <- is.symbol(code[[i]]) && as.character(code[[i]]) %in% names(.data)
    is_design <- methods::allNames(code)[i] %in% design_arguments
    values[i] <- list(if (is_column && is_design) as.character(code[[i]]) else ...elt(i))
  }
  values
}

# Name the arguments given by position: those that follow the data in the default method.
with_names <- function(arguments, default) {
  order <- names(formals(default))
  free <- setdiff(order[seq(3, match("...", order))], c("...", names(arguments)))
  unnamed <- which(!nzchar(methods::allNames(arguments)))
  check_dots(unname(arguments[unnamed[seq_along(unnamed) > length(free)]]))
  names(arguments) <- replace(methods::allNames(arguments), unnamed, free[seq_along(unnamed)])
  arguments
}

# The features, as `x`, and the design, each as a data frame.
formula_study <- function(formula, data, design) {
  if (length(formula) != 3 || !is.null(design[["groups"]])) {
    refuse("Give the groups on the left of the formula, as in `class ~ .`.")
  }
  side <- function(code) stats::as.formula(call("~", code), environment(formula))
  right <- formula[[3]]
  if (is_call_to(right, "|")) {
    if (!is.null(design[["strata"]])) {
      refuse("Give the strata after `|` or as `strata`, not both.")
    }
    design$strata <- side(right[[3]])
    right <- right[[2]]
  }
  design <- Filter(Negate(is.null), design)
  design$groups <- side(formula[[2]])
  parts <- split_off(data, design)
  design[names(parts$columns)] <- parts$columns
  study <- c(list(x = formula_columns(side(right), data, parts$features)), design)
  if (has_groups_on_right(study)) {
    study[c("x", "groups")] <- study[c("groups", "x")]
  }
  study
}

# t.test()'s order, `value ~ group`, where it cannot be meant the other way round.
has_groups_on_right <- function(study) {
  left <- study$groups[[1]]
  is_single <- ncol(study$x) == 1 && is.null(dim(study$x[[1]]))
  is_single && is.numeric(left) && (is.matrix(left) || !is.numeric(study$x[[1]]))
}

is_call_to <- function(code, name) {
  is.call(code) && identical(code[[1]], as.name(name))
}

# The terms of a sum as code, with the sign of each. A loop, since a sum may be thousands deep.
signed_terms <- function(code) {
  terms <- list()
  signs <- character()
  while ((is_call_to(code, "+") || is_call_to(code, "-")) && length(code) == 3) {
    terms[[length(terms) + 1]] <- code[[3]]
    signs[length(terms)] <- as.character(code[[1]])
    code <- code[[2]]
  }
  list(terms = rev(c(terms, list(code))), is_added = rev(c(signs, "+")) == "+")
}

# The columns that a one-sided formula asks for. A dot stands for those of `rest`.
formula_columns <- function(formula, data, rest = data) {
  sum <- signed_terms(formula[[length(formula)]])
  labels <- vapply(sum$terms, deparse1, "")
  for (name in labels[!sum$is_added]) {
    check_column(name, names(data))
  }
  has_dot <- "." %in% labels
  wanted <- sum$is_added & !duplicated(labels) & !labels %in% c(".", if (has_dot) names(rest))
  variables <- list2env(as.list(data)[nzchar(names(data))], parent = environment(formula))
  columns <- Map(term_values, labels[wanted], sum$terms[wanted], list(variables))
  columns <- c(if (has_dot) as.list(rest), columns)
  columns <- columns[!names(columns) %in% labels[!sum$is_added]]
  sizes <- unique(c(if (length(data)) nrow(data), vapply(columns, NROW, 1L)))
  if (length(sizes) != 1) {
    refuse("The terms of `", deparse(formula, nlines = 1), "` must each have one value per row.")
  }
  rows <- if (length(data)) attr(data, "row.names") else seq_len(sizes)
  structure(columns, row.names = rows, class = "data.frame")
}

term_values <- function(label, term, variables) {
  operators <- c("*", ":", "^", "/", "%in%", "|", "(", "-")
  if (!is.language(term) || is.call(term) && deparse1(term[[1]]) %in% operators) {
    refuse(
      "The formula can only add and remove features, so it cannot use `", label, "`. ",
      "Put arithmetic inside I()."
    )
  }
  if (is.symbol(term) && is.function(get0(label, variables, ifnotfound = identity))) {
    check_column(label, names(variables))
  }
  eval(term, variables)
}

chosen_rows <- function(subset, x) {
  if (is.logical(subset) && length(subset) != nrow(x)) {
    refuse("`subset` has ", length(subset), " values, but the data have ", nrow(x), " rows.")
  }
  positions <- stats::setNames(seq_len(nrow(x)), rownames(x))
  rows <- if (is.logical(subset)) which(subset) else positions[subset]
  if (anyNA(rows)) {
    refuse("`subset` asks for rows that the data do not have.")
  }
  structure(unname(rows), of = nrow(x))
}

take_rows <- function(value, rows) {
  if (NROW(value) != attr(rows, "of")) {
    refuse("Groups, strata, clusters and covariates need a value for each row before `subset`.")
  }
  if (length(dim(value)) == 2) value[c(rows), , drop = FALSE] else value[rows]
}
