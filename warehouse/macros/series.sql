{# What follows CROSS JOIN to give a row for each of first, first + step, … up to last, as the column `name`. #}
{% macro series(name, first, last, step=1) -%}
    {{ adapter.dispatch('series', 'gateline')(name, first, last, step) }}
{%- endmacro %}

{% macro duckdb__series(name, first, last, step) -%}
    unnest(generate_series({{ first }}, {{ last }}, {{ step }})) as {{ name }}_series ({{ name }})
{%- endmacro %}

{% macro bigquery__series(name, first, last, step) -%}
    unnest(generate_array({{ first }}, {{ last }}, {{ step }})) as {{ name }}
{%- endmacro %}

{# A query with a row for each of some words. #}
{% macro listed(name, words) -%}
    {% for word in words %}select '{{ word }}' as {{ name }}{{ ' union all ' if not loop.last }}{% endfor %}
{%- endmacro %}
