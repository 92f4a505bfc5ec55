# The energy package's own values for samples stacked in x. The session's random stream is kept.
function(x, sizes, replicates, seed) {
  stream <- get0(".Random.seed", globalenv())
  on.exit(if (!is.null(stream)) assign(".Random.seed", stream, globalenv()))
  set.seed(seed)
  distances <- stats::dist(x)
  sample <- factor(rep(seq_along(sizes), sizes))
  analysis <- energy::disco(distances, sample, distance = TRUE, R = 0)
  list(
    version = utils::packageDescription("energy", fields = "Version"),
    # It warns when the data happen to be square, in case they are distances.
    statistic = suppressWarnings(energy::eqdist.e(x, sizes)),
    edist = array(energy::edist(distances, sizes, distance = TRUE)),
    between = analysis$between,
    total = analysis$total,
    pvalue = energy::eqdist.etest(distances, sizes, distance = TRUE, R = replicates)$p.value
  )
}
