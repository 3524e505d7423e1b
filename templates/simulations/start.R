test <- read.csv("test.csv")
fits <- sapply(1:20, function(i) {
  train <- read.csv(sprintf("train_%02d.csv", i))
{% if lab.generator_name == "curve" %}  model <- lm(y ~ poly(x, 2), data = train)  # change the degree
{% else %}  model <- {% if lab.generator.is_binary %}glm({{ lab.generator.target }} ~ ., binomial,{% else %}lm({{ lab.generator.target }} ~ .,{% endif %} data = train)  # change the model
{% endif %}  predict(model, test, type = "response")
})
write.csv(data.frame(id = test$id, fits), "answer.csv", row.names = FALSE)
