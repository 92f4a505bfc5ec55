library(testthat)
library(discrepant)

test_check("discrepant")
