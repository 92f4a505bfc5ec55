# Knit an R Markdown vignette to NAME.md in the working directory: Rscript knit.R SOURCE NAME
source_file <- commandArgs(TRUE)[[1]]
name <- commandArgs(TRUE)[[2]]

knitr::render_markdown()
knitr::opts_knit$set(root.dir = tempdir(), base.dir = getwd())
knitr::opts_chunk$set(error = FALSE, fig.path = paste0("figures/", name, "-"))
knitr::knit_hooks$set(plot = function(path, options) {
  sprintf("\n\n![%s](%s)\n\n", options$fig.alt, path)
})
page <- knitr::knit_child(source_file, quiet = TRUE, envir = globalenv())
writeLines(c(paste("#", rmarkdown::yaml_front_matter(source_file)$title), page), paste0(name, ".md"))
