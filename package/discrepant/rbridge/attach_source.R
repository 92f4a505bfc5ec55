# Load the R package from its source and attach it, as library() would an installed copy.
function(folder, source, transport) {
  # topenv() stops at `.packageName`, so S3 methods are registered here and not in the workspace.
  package <- list2env(list(.packageName = "discrepant"), parent = .BaseNamespaceEnv)
  declared <- parseNamespaceFile(source, folder)
  for (import in declared$imports) {
    list2env(mget(import[[2]], asNamespace(import[[1]]), inherits = TRUE), package)
  }
  for (file in sort(list.files(file.path(folder, source, "R"), full.names = TRUE))) {
    eval(parse(file, encoding = "UTF-8", keep.source = FALSE), package)
  }
  for (i in seq_len(nrow(declared$S3methods))) {
    method <- declared$S3methods[i, 1:2]
    registerS3method(method[1], method[2], package[[paste(method, collapse = ".")]], package)
  }
  options(discrepant.transport = transport)
  if ("discrepant" %in% search()) {
    detach("discrepant")
  }
  attach(mget(declared$exports, package), name = "discrepant", warn.conflicts = FALSE)
  declared$exports
}
