# Reads one claim a line (data, query, graph, mechanisms) and prints its result and seconds.
library(dosearch)
cap <- as.numeric(commandArgs(trailingOnly = TRUE)[1])
control <- list(heuristic = TRUE, time_limit = cap / 3600, warn = FALSE)
invisible(dosearch("P(x,y)", "P(y|do(x))", "x -> y"))

input <- file("stdin")
claims <- strsplit(readLines(input), "\t")
close(input)

for (claim in claims) {
  start <- Sys.time()
  result <- dosearch(
    claim[1], claim[2], gsub(";", "\n", claim[3]),
    missing_data = claim[4], control = control
  )
  cat(result$identifiable, as.numeric(Sys.time() - start, units = "secs"), "\n")
}
