apiVersion: v2
name: splitroute
description: Splits, holds, releases and refunds a food-delivery marketplace's payments on Razorpay Route
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
