(comment) @doc

(function_statement name: (identifier) @name) @function
(function_statement name: (function_name . (identifier) @name .)) @function
(function_statement name: (function_name . (identifier) @scope [(table_dot) (table_colon)] @scope . (identifier) @name .)) @function
(variable_declaration (variable_declarator . (identifier) @name .) . (function)) @function
(variable_declaration (variable_declarator . (identifier) @scope "." @scope . (identifier) @name .) . (function)) @function
(field name: (identifier) @name value: (function)) @function
(field key: (string) @name value: (function)) @function
(program (variable_declaration (variable_declarator . (identifier) @name .)) @variable)
(program (variable_declaration (variable_declarator . (identifier) @scope "." @scope . (identifier) @name .)) @variable)
