select feed_id, feed_date, service_id, start_date, end_date, weekday
from {{ source('lake', 'calendar') }}
cross join {{ series('weekday', 0, 6) }}
where 1 = case weekday
    {%- for day in ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'] %}
    when {{ loop.index0 }} then {{ day }}
    {%- endfor %}
end
