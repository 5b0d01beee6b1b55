(comment) @doc

; A block is named as Terraform addresses it: by its last label, after its type and other labels.
((block . (identifier) @scope . [(string_lit) (identifier)] @name . (block_start)) @variable (#any-of? @scope "variable" "output"))
((block . (identifier) @scope . [(string_lit) (identifier)] @name . (block_start)) @module (#any-of? @scope "module"))
(block . (identifier) @scope . [(string_lit) (identifier)] @name . (block_start)) @block
(block . (identifier) @scope . [(string_lit) (identifier)] @scope . [(string_lit) (identifier)] @name . (block_start)) @block
((block . (identifier) @name . (block_start)) @module (#any-of? @name "locals"))
(block . (identifier) @name . (block_start)) @block

(config_file (body (attribute (identifier) @name) @variable))
((block . (identifier) @_type (body (attribute (identifier) @name) @variable)) (#any-of? @_type "locals"))
(attribute (identifier) @name) @field
