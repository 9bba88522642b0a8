package tools

import "github.com/colineapp/coline-gateway/internal/toolkit"

var messageTools []*toolkit.Tool
